/* Giving a soft node other GUIDs. Nothing stops two from having the same. */
#pragma once

#include "gsad/node/node_set.h"

/* One of the same vendor that is free, with those after it. It follows from the present one. */
uint64_t node_fresh_guid(const struct node *node);

/* The ports' GUIDs keep their distance from the node's, so changing back restores them all. */
void node_change_guid(struct node *node, uint64_t guid);

/* For an end port. */
void port_change_guid(struct node_port *port, uint64_t guid);
