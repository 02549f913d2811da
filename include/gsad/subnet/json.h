/* A soft subnet's nodes, ports and faults as gsactl shows them. NULL without memory. */
#pragma once

#include "gsad/io/json.h"
#include "gsad/subnet/fault.h"

/* {"node": description, "guid": ...}, and for a port also {"port": number}. */
json_t *node_reference(const struct node *node);
json_t *port_reference(const struct node_port *port);

json_t *soft_node_json(struct node *node);
json_t *soft_port_json(const struct node_port *port);

/* For one that stands. */
json_t *fault_json(const struct subnet *subnet, const struct standing_fault *standing);
