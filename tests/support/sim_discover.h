/* Discovery on simulated time. */
#pragma once

#include "gsad/discover/discover.h"
#include "support/sim.h"

/* With ibquery's defaults on hardware. */
struct discovery_request sim_discovery(struct port *port, struct node_port *local, uint16_t parts);

/* These run it to its end, and return its error. */
int sim_discover(struct sim *sim, struct fabric *fabric, const struct discovery_request *request);
int sim_reread(struct sim *sim, struct fabric *fabric, uint32_t node,
	       const struct discovery_request *request);

/* From the subnet's origin, into the empty @fabric. Aborts on an error. */
void sim_record(struct sim *sim, struct fabric *fabric, uint16_t parts);
