/* Makes soft nodes and cables from a record, and invents what they need and the record lacks. */
#pragma once

#include "gsad/fabric/fabric.h"
#include "gsad/node/node_set.h"

/*
 * Leaves the links in Init. The nodes have the record's indices, and those that follow stand for
 * its silent ones. Returns 0 or -ENOMEM; call node_set_free() either way.
 */
int node_set_build(struct node_set *nodes, const struct fabric *fabric);
void node_set_free(struct node_set *nodes);
