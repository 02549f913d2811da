/* Slurm's topology.conf, for its topology/tree plugin. */
#pragma once

#include <stdio.h>

#include "gsad/fabric/fabric.h"

/* Returns 0 or -ENOMEM. */
int slurm_write(FILE *out, const struct fabric *fabric);
