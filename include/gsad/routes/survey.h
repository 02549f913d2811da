/*
 * One pass over all routes that start at hosts: where they fail, how they load the links, and which
 * links they use in turn. Its time grows as switches times LIDs.
 *
 * A route is one host port's way to one LID of another.
 */
#pragma once

#include "gsad/routes/graph.h"

#define TURN_WORDS DIV_ROUND_UP(NODE_MAX_PORTS + 1, 64)

struct channel_use {
	uint64_t routes;
	uint32_t lids; /* that those lead to; on a switch's ports only */
	/* The next switch's ports by which they go on to a further switch, if they arrive. */
	uint64_t turns[TURN_WORDS];
};

/* A place where routes fail. */
struct route_fault {
	enum route_end end;
	uint32_t channel; /* that they leave by; of a loop, its lowest */
	uint64_t routes;  /* 0 if only the ways to switches fail */
	uint16_t *lids;	  /* rising */
	uint32_t lid_count;
};

struct route_survey {
	struct route_graph graph;
	struct channel_use *use; /* by channel */
	struct route_fault **faults;
	uint32_t fault_count;
	uint32_t host_ports;
	uint64_t routes;
	uint64_t ends[ROUTE_UNKNOWN + 1]; /* of the routes, by how they end */
};

/*
 * @chosen, by node, leaves out all but the routes among those hosts; or it is NULL. Returns 0 or
 * -ENOMEM. Call route_survey_free() in any case.
 */
int route_survey_make(struct route_survey *survey, const struct fabric *fabric, const bool *chosen);
void route_survey_free(struct route_survey *survey);

static inline const struct channel_use *route_use(const struct route_survey *survey,
						  const struct fabric_port *port)
{
	return &survey->use[route_channel(&survey->graph, port)];
}

/* Those that cross the link at @port, in either direction. */
uint64_t routes_on_link(const struct route_survey *survey, const struct fabric_port *port);

/* How many switches route adaptively, so that their tables show only one of the ways. */
uint32_t adaptive_switch_count(const struct fabric *fabric);
