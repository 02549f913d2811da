#pragma once

#include "gsad/topology/topology.h"

/* The first promise of topology.h that @topology breaks, or NULL. */
const char *topology_flaw(const struct topology *topology);
