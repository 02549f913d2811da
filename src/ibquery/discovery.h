/* A walk of the fabric by directed routes, and what it found. */
#pragma once

#include "counts.h"
#include "smp.h"

struct found_port {
	struct found_node *node;
	struct found_port *peer; /* NULL without a link, or if its far end was not found */
	struct counts *counts;	 /* NULL unless they were read */
	uint64_t guid;		 /* of an end port that the walk reached */
	uint8_t number;
	bool silent; /* a request that was sent through it got no answer */

	/* From PortInfo; the state is 0 until that is read. */
	enum port_state state;
	enum physical_state physical_state;
	uint16_t lid;
	uint8_t lmc;
	uint8_t widths; /* supported, as are the speeds */
	struct speed_bits speeds;
	struct link_rate rate; /* zeroed if unknown */
};

struct found_node {
	uint32_t index; /* in the final order */
	enum node_type type;
	uint8_t port_count;
	bool enhanced_port0;
	uint64_t guid;
	uint8_t info[NODE_INFO_SIZE];
	uint8_t port0_info[SMP_DATA_SIZE]; /* a switch's */
	char description[NODE_DESCRIPTION_SIZE + 1];
	struct dr_path route; /* by which it was first reached */
	struct pma_abilities abilities;
	struct found_port ports[]; /* by number; only switches use the first */
};

/* Something that the walk had to leave out. */
struct problem {
	const struct found_port *port; /* that the request was about, or was sent through */
	struct dr_path route;
	const char *request; /* "NodeInfo" */
	const char *reason;  /* "no answer" */
	bool beyond;	     /* it concerns the node behind the port */
};

struct discovery {
	struct found_node **nodes; /* switches, then adapters, then routers; each by GUID */
	size_t node_count;
	size_t link_count;
	struct problem *problems; /* by route */
	size_t problem_count;
	struct found_port *origin; /* the local end port */
};

/*
 * Fails only if the local node does not answer, the port goes or memory runs out. Call
 * discovery_free() in any case.
 */
int discovery_run(struct discovery *found, struct query *query, bool with_counters);
void discovery_free(struct discovery *found);

/* For discovery_run(): an order that does not depend on who answered first. */
void discovery_sort(struct discovery *found);

/* The physical ports, for a loop. */
static inline const struct found_port *first_port(const struct found_node *node)
{
	return &node->ports[1];
}

static inline const struct found_port *next_port(const struct found_port *port)
{
	return port->number < port->node->port_count ? port + 1 : NULL;
}

static inline const struct found_port *end_port_of(const struct found_port *port)
{
	return port->node->type == NODE_SWITCH ? &port->node->ports[0] : port;
}

/* True for one of a link's two ends. */
static inline bool starts_link(const struct found_port *port)
{
	const struct found_port *peer = port->peer;

	return peer && (peer->node == port->node ? port->number < peer->number
						 : port->node->index < peer->node->index);
}

/* A route that ends at this end port. False if there is none. */
bool route_to_port(const struct discovery *found, const struct found_port *port,
		   struct dr_path *route);

/* These take a port that has a peer. A rate is zeroed if the ends did not tell. */
struct link_rate link_rate_of(const struct found_port *port);

/* The best that both ends support. */
struct link_rate link_best_rate(const struct found_port *port);

bool link_is_slow(const struct found_port *port);

extern const char link_not_active[];

/* NULL, "loses requests", link_not_active, or the name of an error counter that is not 0. */
const char *link_failure(const struct found_port *port);
