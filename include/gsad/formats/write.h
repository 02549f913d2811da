/* A record as text, on standard output. What returns an int gives 0 or -ENOMEM. */
#pragma once

#include "gsad/fabric/fabric.h"

/* In the format of ibnetdiscover. */
void topology_write(const struct fabric *fabric);

/* For Graphviz. */
int dot_write(const struct fabric *fabric);

int json_write(const struct fabric *fabric);

/* The cabling plan that it fulfils. */
int cabling_write(const struct fabric *fabric);

/* topology.conf, for Slurm's topology/tree plugin. */
int slurm_write(const struct fabric *fabric);
