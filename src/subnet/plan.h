/*
 * Balanced shortest-path routes over a snapshot of the subnet, worked out when they are asked for.
 * Taking a snapshot costs one pass over the ports, so rerouting does not depend on the LID count.
 */
#pragma once

#include "gsad/node/node_set.h"

/* Allocates all that it will ever need. NULL if that fails. */
struct route_plan *plan_create(const struct node_set *nodes);
void plan_destroy(struct route_plan *route_plan);

/* Takes in the Active links and the LIDs as they are now. */
void plan_update(struct route_plan *route_plan);
