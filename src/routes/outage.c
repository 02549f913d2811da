#include "gsad/routes/outage.h"

#include <stdlib.h>

#include "gsad/routes/graph.h"

struct outage {
	const struct tiers *tiers;
	struct route_graph graph;
	struct outage_node *nodes;
	uint32_t *hosts; /* by island */
};

static bool reaches_switch(const struct route_graph *graph, const struct fabric_port *port)
{
	return graph->channels[route_channel(graph, port)].end == ROUTE_GOES_ON;
}

/* The island with the most hosts. */
static uint32_t find_mainland(struct outage *outage)
{
	const struct route_graph *graph = &outage->graph;
	uint32_t mainland = 0;

	memset(outage->hosts, 0, graph->fabric->node_count * sizeof(*outage->hosts));
	fabric_for_each_node(node, graph->fabric)
		fabric_for_each_port(port, node)
			if (fabric_is_host(node) && reaches_switch(graph, port) &&
			    ++outage->hosts[graph->islands[port->peer]] > outage->hosts[mainland])
				mainland = graph->islands[port->peer];
	return mainland;
}

/* Counts the links that each node has left, towards the rest of the fabric. */
static void count_links(struct outage *outage)
{
	const struct route_graph *graph = &outage->graph;
	const uint32_t *level = outage->tiers->level;
	uint32_t mainland = find_mainland(outage);

	fabric_for_each_node(node, graph->fabric) {
		struct outage_node *counted = &outage->nodes[node->index];

		*counted = (struct outage_node){ .mbps = counted->mbps_left,
						 .links = counted->links_left };
		fabric_for_each_port(port, node) {
			if (!reaches_switch(graph, port) ||
			    graph->islands[port->peer] != mainland ||
			    level[port->peer] < level[node->index])
				continue;
			counted->links_left++;
			counted->mbps_left += link_rate_mbps(fabric_link_rate(graph->fabric, port));
		}
	}
}

static void pass_down(struct outage *outage, const struct fabric_node *node)
{
	const struct fabric *fabric = outage->graph.fabric;

	fabric_for_each_port(port, node) {
		const struct fabric_port *peer = fabric_peer(fabric, port);

		if (peer && reaches_switch(&outage->graph, peer) &&
		    !outage->nodes[peer->node].loss &&
		    (fabric_is_host(fabric_node_of(fabric, peer)) ||
		     tiers_leads_up(outage->tiers, peer)))
			outage->nodes[peer->node].loss = LOSES_BANDWIDTH;
	}
}

static void find_losses(struct outage *outage)
{
	const struct fabric *fabric = outage->graph.fabric;

	fabric_for_each_node(node, fabric) {
		struct outage_node *counted = &outage->nodes[node->index];

		if (counted->links_left < counted->links)
			counted->loss = counted->links_left || fabric_is_switch(node)
						? LOSES_BANDWIDTH
						: LOSES_PATH;
	}
	for (uint32_t level = outage->tiers->count + 1; level--;)
		fabric_for_each_node(node, fabric)
			if (fabric_is_switch(node) && outage->tiers->level[node->index] == level &&
			    outage->nodes[node->index].loss)
				pass_down(outage, node);
}

struct outage_node *outage_predict(const struct fabric *fabric, const struct tiers *tiers,
				   const struct fabric_port *port)
{
	struct outage outage = {
		.tiers = tiers,
		.nodes = calloc(fabric->node_count, sizeof(*outage.nodes)),
		.hosts = calloc(fabric->node_count, sizeof(*outage.hosts)),
	};

	if (route_graph_init(&outage.graph, fabric) || !outage.nodes || !outage.hosts) {
		free(outage.nodes);
		outage.nodes = NULL;
	} else {
		count_links(&outage);
		route_graph_cut(&outage.graph, port);
		count_links(&outage);
		find_losses(&outage);
	}
	route_graph_free(&outage.graph);
	free(outage.hosts);
	return outage.nodes;
}
