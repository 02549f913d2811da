/* A record's links and forwarding tables, laid out for following routes through them. */
#pragma once

#include "gsad/fabric/fabric.h"

enum route_end {
	ROUTE_GOES_ON,
	ROUTE_ARRIVES,
	ROUTE_NO_ENTRY,	 /* the table names no port that could lead there */
	ROUTE_DEAD_PORT, /* it names one whose link is not Active */
	ROUTE_STRAYS,	 /* or one that leads to another host */
	ROUTE_LOOPS,
	ROUTE_UNKNOWN, /* the table was not read, or the next node is silent */
};

#define NO_CHANNEL UINT32_MAX

/* One direction of a link: a port, as packets leave by it. A switch's port 0 is one too. */
struct channel {
	const struct fabric_port *port;
	uint32_t to;	    /* the node at the far end */
	enum route_end end; /* for a packet that is not meant for that node */
};

/* What each hop needs of a node, in a quarter of a cache line. */
struct route_node {
	const uint8_t *lft;
	uint32_t first_channel; /* that of its port 0 */
	uint16_t lft_size;	/* 0 unless the whole table was read */
	uint8_t port_count;
};

/* The record must not change while this lasts. */
struct route_graph {
	const struct fabric *fabric;
	struct route_node *nodes;
	struct channel *channels;
	uint32_t channel_count;
	uint32_t lid_end; /* above the highest that is in use */
	/* By LID: the switch port that delivers it, if it has one owner and that is Active. */
	uint32_t *outlets;
	uint32_t *islands; /* by node: the same for switches that working links tie together */
};

/* Returns 0 or -ENOMEM. Call route_graph_free() in any case. */
int route_graph_init(struct route_graph *graph, const struct fabric *fabric);
void route_graph_free(struct route_graph *graph);

/* Takes the links at @port, or at all ports of a whole node if it is port 0, out of the graph. */
void route_graph_cut(struct route_graph *graph, const struct fabric_port *port);

static inline uint32_t route_channel(const struct route_graph *graph,
				     const struct fabric_port *port)
{
	return graph->nodes[port->node].first_channel + port->number;
}

/* Whether @channel is a working link from one switch to another. */
static inline bool route_joins_switches(const struct route_graph *graph, uint32_t channel)
{
	return graph->channels[channel].end == ROUTE_GOES_ON &&
	       fabric_is_switch(fabric_node_of(graph->fabric, graph->channels[channel].port));
}

/* The channel by which a switch sends @lid on; that of port 0 if its table names no other. */
static inline uint32_t route_exit(const struct route_graph *graph, uint32_t node, uint16_t lid)
{
	const struct route_node *at = &graph->nodes[node];
	uint8_t number = lid < at->lft_size ? at->lft[lid] : 0;

	return at->first_channel + (number <= at->port_count ? number : 0);
}

/* What comes of leaving by @exit, for a packet that should leave its last switch by @outlet. */
static inline enum route_end route_outcome(const struct route_graph *graph, uint32_t exit,
					   uint32_t outlet)
{
	enum route_end end = graph->channels[exit].end;

	return exit == outlet && (end == ROUTE_STRAYS || end == ROUTE_NO_ENTRY) ? ROUTE_ARRIVES
										: end;
}

/* The end port that routes to @lid should reach; NULL unless `outlets` has it. */
const struct fabric_port *route_destination(const struct route_graph *graph, uint16_t lid);

/* Whether @port is a host's, and can send and be sent to. */
bool route_is_host_port(const struct route_graph *graph, const struct fabric_port *port);

/* One route, a port at a time. */
struct route_walk {
	const struct fabric_port *exit; /* where it has got to; port 0 if it goes no further */
	enum route_end end;		/* what comes of leaving by that */
	uint32_t channel;
	uint8_t entry; /* the port by which it came into a switch; else 0 */

	const struct route_graph *graph;
	uint16_t lid;
	uint32_t outlet;
	uint64_t passed[FABRIC_MAX_NODES / 64]; /* a bit for each node */
};

/* From one end port to another, by @lid. */
void route_walk_start(struct route_walk *walk, const struct route_graph *graph,
		      const struct fabric_port *from, const struct fabric_port *to, uint16_t lid);
/* Goes on to the next switch's exit. False if the route has ended. */
bool route_walk_next(struct route_walk *walk);
