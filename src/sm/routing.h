/*
 * Balanced shortest-path routes over a snapshot of the subnet, worked out when they are asked for.
 * Taking a snapshot costs one pass over the ports, so rerouting does not depend on the LID count.
 */
#pragma once

#include "gsad/node/sm_view.h"

/* Allocates all that it will ever need. NULL if that fails. */
struct route_source *routing_create(const struct node_set *nodes, const struct sm_view *sm);
void routing_destroy(struct route_source *source);

/* Takes in the Active links and the LIDs as they are now. */
void routing_update(struct route_source *source);
