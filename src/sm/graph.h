/*
 * The switches and the links between them, by switch index. It follows each link as that changes,
 * and is small enough to search at every change, which the nodes themselves are not.
 */
#pragma once

#include "gsad/node/node_set.h"

#define NO_SWITCH UINT16_MAX /* there are fewer switches than LIDs */

struct graph_port {
	uint16_t to;	      /* NO_SWITCH unless a link to a switch is up */
	uint8_t hosts_before; /* on the switch's lower ports, at the start */
	bool active : 1;      /* or about to be, in this sweep */
	bool went_down : 1;   /* for the sweep to clear */
};

struct graph_switch {
	struct graph_port *ports, *end; /* by number */
	uint32_t hosts_before;		/* on lower switches, at the start */
	uint8_t hosts;			/* at the start, not counting its aggregation node */
	bool has_adapter;		/* of any kind, at any time so far */
	bool gained_adapter;		/* its first, since the start */
	bool reached;
};

struct graph {
	uint32_t count, port_count, host_count;
	uint32_t version; /* changes with all that routes between switches depend on */
	struct node **nodes;
	struct graph_switch *switches;
	struct graph_port *ports;
	uint16_t *queue;
};

static inline struct graph_switch *graph_switch_of(const struct graph *graph,
						   const struct node *node)
{
	return &graph->switches[node->switch_index];
}

/* Returns 0 or -ENOMEM, and needs graph_destroy() either way. */
int graph_init(struct graph *graph, const struct node_set *nodes);
void graph_destroy(struct graph *graph);

/* The link at @port has gone down, come up or become Active. */
void graph_follow(struct graph *graph, const struct node_port *port, enum port_event event);

/* Marks the switches that can be reached from @first, which may be NO_SWITCH. */
void graph_reach(struct graph *graph, uint16_t first);
