/* Makes the nodes and cables that a topology describes. */
#pragma once

#include "gsad/node/node_set.h"
#include "gsad/topology/topology.h"

/* Leaves the links in Init. Returns 0 or -ENOMEM; call node_set_free() either way. */
int node_set_build(struct node_set *nodes, const struct topology *topology);
void node_set_free(struct node_set *nodes);
