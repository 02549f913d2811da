/* Makes the nodes and cables that a topology describes. */
#pragma once

#include "gsad/node/fabric.h"
#include "gsad/topology/topology.h"

/* Leaves the links in Init. Returns 0 or -ENOMEM; call fabric_free() either way. */
int fabric_build(struct fabric *fabric, const struct topology *topology);
void fabric_free(struct fabric *fabric);
