/* The verdict on one link of a record, for those who mark links and make no findings. */
#pragma once

#include "gsad/fabric/fabric.h"

/* These take a port that has a peer. */

bool link_joins_switches(const struct fabric *fabric, const struct fabric_port *port);

/* Whether it runs below what both ends support. */
bool link_runs_slow(const struct fabric *fabric, const struct fabric_port *port);

extern const char link_inactive[];

/* NULL, "loses requests", link_inactive, or the name of a counter whose total is an error. */
const char *link_fault(const struct fabric *fabric, const struct fabric_port *port);
