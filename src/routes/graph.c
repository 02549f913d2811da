#include "gsad/routes/graph.h"

#include <stdlib.h>

#include "gsad/fabric/tiers.h"
#include "gsad/util/sets.h"

#define SHARED_LID (NO_CHANNEL - 1)

/* Files that tell no states list only the links that work. */
static bool carries_data(const struct fabric_port *port)
{
	return port->state == PORT_ACTIVE || (!port->state && port->peer_port);
}

static enum route_end end_beyond(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_port *peer = fabric_peer(fabric, port);

	if (!port->number)
		return fabric_node_of(fabric, port)->have & PART_LFT ? ROUTE_NO_ENTRY
								     : ROUTE_UNKNOWN;
	if (!carries_data(port) || (peer && !carries_data(peer)))
		return ROUTE_DEAD_PORT;
	if (!peer)
		return ROUTE_UNKNOWN;
	return fabric_is_switch(fabric_node_of(fabric, peer)) ? ROUTE_GOES_ON : ROUTE_STRAYS;
}

static void add_node(struct route_graph *graph, const struct fabric_node *node)
{
	uint16_t size = node->lft_size;

	/* A switch ignores what its last block holds beyond the top. */
	if (node->switch_info)
		size = (uint16_t)MIN(size, switch_info_linear_top(node->switch_info) + 1);
	graph->nodes[node->index] =
		(struct route_node){ node->lft, graph->channel_count, size, node->port_count };
	for (const struct fabric_port *port = node->ports; port <= node->ports + node->port_count;
	     port++)
		graph->channels[graph->channel_count++] =
			(struct channel){ port, port->peer, end_beyond(graph->fabric, port) };
}

/* What was asked for in vain must not pass for a missing route or a dead port. */
static void add_gap(struct route_graph *graph, const struct fabric_gap *gap)
{
	struct route_node *node = &graph->nodes[gap->node];

	if (gap->part == PART_LFT) {
		node->lft_size = 0;
		graph->channels[node->first_channel].end = ROUTE_UNKNOWN;
	} else if (gap->part == PART_PORT_INFO && gap->port &&
		   !fabric_port_at(graph->fabric, gap->node, gap->port)->peer_port) {
		graph->channels[node->first_channel + gap->port].end = ROUTE_UNKNOWN;
	}
}

static uint32_t outlet_of(const struct route_graph *graph, const struct fabric_port *end_port)
{
	const struct fabric_port *outlet =
		end_port->number ? fabric_peer(graph->fabric, end_port) : end_port;

	return outlet ? route_channel(graph, outlet) : NO_CHANNEL;
}

static void add_lids(struct route_graph *graph, const struct fabric_port *port)
{
	uint32_t end = MIN(port->lid + (1U << port->lmc), LID_UNICAST_MAX + 1);

	if (!lid_is_unicast(port->lid) ||
	    (port->number && graph->channels[route_channel(graph, port)].end != ROUTE_GOES_ON))
		return;
	for (uint32_t lid = port->lid; lid < end; lid++)
		graph->outlets[lid] =
			graph->outlets[lid] == NO_CHANNEL ? outlet_of(graph, port) : SHARED_LID;
	graph->lid_end = MAX(graph->lid_end, end);
}

static void find_outlets(struct route_graph *graph)
{
	for (uint32_t lid = 0; lid <= LID_UNICAST_MAX; lid++)
		graph->outlets[lid] = NO_CHANNEL;
	fabric_for_each_node(node, graph->fabric)
		fabric_for_each_end_port(port, node)
			add_lids(graph, port);
	for (uint32_t lid = 0; lid < graph->lid_end; lid++)
		if (graph->outlets[lid] == SHARED_LID)
			graph->outlets[lid] = NO_CHANNEL;
}

static void find_islands(struct route_graph *graph)
{
	const struct fabric *fabric = graph->fabric;

	sets_init(graph->islands, fabric->node_count);
	for (uint32_t i = 0; i < graph->channel_count; i++)
		if (route_joins_switches(graph, i))
			sets_join(graph->islands, graph->channels[i].port->node,
				  graph->channels[i].to);
	for (uint32_t node = 0; node < fabric->node_count; node++)
		graph->islands[node] = sets_find(graph->islands, node);
}

int route_graph_init(struct route_graph *graph, const struct fabric *fabric)
{
	size_t ports = 1;

	fabric_for_each_node(node, fabric)
		ports += node->port_count + 1U;
	*graph = (struct route_graph){
		.fabric = fabric,
		.nodes = calloc(fabric->node_count + 1, sizeof(*graph->nodes)),
		.channels = calloc(ports, sizeof(*graph->channels)),
		.outlets = calloc(LID_UNICAST_MAX + 1, sizeof(*graph->outlets)),
		.islands = calloc(fabric->node_count + 1, sizeof(*graph->islands)),
	};
	if (!graph->nodes || !graph->channels || !graph->outlets || !graph->islands)
		return -ENOMEM;
	fabric_for_each_node(node, fabric)
		add_node(graph, node);
	for (uint32_t i = 0; i < fabric->gap_count; i++)
		add_gap(graph, &fabric->gaps[i]);
	find_outlets(graph);
	find_islands(graph);
	return 0;
}

void route_graph_free(struct route_graph *graph)
{
	free(graph->nodes);
	free(graph->channels);
	free(graph->outlets);
	free(graph->islands);
	*graph = (struct route_graph){ 0 };
}

void route_graph_cut(struct route_graph *graph, const struct fabric_port *port)
{
	fabric_for_each_port(each, fabric_node_of(graph->fabric, port)) {
		const struct fabric_port *peer = fabric_peer(graph->fabric, each);

		if (peer && (each == port || !port->number))
			graph->channels[route_channel(graph, each)].end =
				graph->channels[route_channel(graph, peer)].end = ROUTE_DEAD_PORT;
	}
	find_islands(graph);
}

const struct fabric_port *route_destination(const struct route_graph *graph, uint16_t lid)
{
	const struct fabric_port *outlet;

	if (lid >= graph->lid_end || graph->outlets[lid] == NO_CHANNEL)
		return NULL;
	outlet = graph->channels[graph->outlets[lid]].port;
	return outlet->number ? fabric_peer(graph->fabric, outlet) : outlet;
}

bool route_is_host_port(const struct route_graph *graph, const struct fabric_port *port)
{
	return port && route_destination(graph, port->lid) == port &&
	       fabric_is_host(fabric_node_of(graph->fabric, port));
}

static bool has_passed(const struct route_walk *walk, uint32_t node)
{
	return walk->passed[node / 64] & BIT(node % 64);
}

static void leave_by(struct route_walk *walk, uint32_t exit)
{
	const struct channel *channel = &walk->graph->channels[exit];

	walk->channel = exit;
	walk->exit = channel->port;
	walk->passed[walk->exit->node / 64] |= BIT(walk->exit->node % 64);
	walk->end = route_outcome(walk->graph, exit, walk->outlet);
	if (walk->end == ROUTE_GOES_ON && has_passed(walk, channel->to))
		walk->end = ROUTE_LOOPS;
}

void route_walk_start(struct route_walk *walk, const struct route_graph *graph,
		      const struct fabric_port *from, const struct fabric_port *to, uint16_t lid)
{
	walk->graph = graph;
	walk->lid = lid;
	walk->outlet = outlet_of(graph, to);
	walk->entry = 0;
	memset(walk->passed, 0, DIV_ROUND_UP(graph->fabric->node_count, 64) * sizeof(uint64_t));
	leave_by(walk,
		 from->number ? route_channel(graph, from) : route_exit(graph, from->node, lid));
}

bool route_walk_next(struct route_walk *walk)
{
	if (walk->end != ROUTE_GOES_ON)
		return false;
	walk->entry = walk->exit->peer_port;
	leave_by(walk, route_exit(walk->graph, walk->exit->peer, walk->lid));
	return true;
}
