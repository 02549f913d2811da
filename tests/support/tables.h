/* Judges the forwarding tables of a simulated subnet, by following them as a packet would. */
#pragma once

#include "support/sim.h"

/* All switches' routes to the LIDs from 0 to the top. */
struct tables {
	uint16_t lids;
	uint8_t *ports; /* by switch index, then by LID */
};

struct tables tables_read(const struct sim *sim);

static inline uint8_t tables_port(const struct tables *tables, const struct node *node,
				  uint16_t lid)
{
	return tables->ports[node->switch_index * tables->lids + lid];
}

/* Writes each switch's routes back to it, as another SM would have. */
void tables_write_back(const struct sim *sim);

/* Whether every switch in service has a route that leads to every port in service. */
bool tables_lead_everywhere(const struct sim *sim);

/* Whether the routes between hosts in service use links in a circle. They must all arrive. */
bool tables_have_credit_loop(const struct sim *sim);
