#include "graph.h"

#include <stdlib.h>

#include "gsad/node/link.h"
#include "gsad/node/name.h"

static bool is_active(const struct node_port *port)
{
	return port_state(port) == PORT_ACTIVE && port_state(port->peer) == PORT_ACTIVE;
}

static void add_switch(struct graph *graph, struct node *node, struct graph_port *ports)
{
	struct graph_switch *sw = graph_switch_of(graph, node);

	graph->nodes[node->switch_index] = node;
	*sw = (struct graph_switch){ .ports = ports,
				     .end = ports + node->port_count + 1,
				     .hosts_before = graph->host_count };
	ports[0].to = NO_SWITCH;
	node_for_each_physical_port(port, node) {
		struct graph_port end = { .to = NO_SWITCH, .hosts_before = sw->hosts };

		if (port->peer && !node_is_switch(port->peer->node)) {
			if (!is_aggregation_node(port->peer->node->description))
				sw->hosts++;
			sw->has_adapter = true;
		} else if (port->peer && link_is_up(port)) {
			end.to = (uint16_t)port->peer->node->switch_index;
			end.active = is_active(port);
		}
		ports[port->number] = end;
	}
	graph->host_count += sw->hosts;
}

int graph_init(struct graph *graph, const struct node_set *nodes)
{
	struct graph_port *ports;

	*graph = (struct graph){ .count = nodes->switch_count };
	node_set_for_each(node, nodes)
		graph->port_count += node_is_switch(node) ? node->port_count + 1U : 0;
	graph->nodes = calloc(graph->count + 1, sizeof(*graph->nodes));
	graph->switches = calloc(graph->count + 1, sizeof(*graph->switches));
	graph->ports = ports = calloc(graph->port_count + 1, sizeof(*graph->ports));
	graph->queue = calloc(graph->count + 1, sizeof(*graph->queue));
	if (!graph->nodes || !graph->switches || !graph->ports || !graph->queue)
		return -ENOMEM;
	node_set_for_each(node, nodes) {
		if (node_is_switch(node)) {
			add_switch(graph, node, ports);
			ports += node->port_count + 1;
		}
	}
	return 0;
}

void graph_destroy(struct graph *graph)
{
	free(graph->nodes);
	free(graph->switches);
	free(graph->ports);
	free(graph->queue);
}

static struct graph_port *end_at(const struct graph *graph, const struct node_port *port)
{
	return &graph_switch_of(graph, port->node)->ports[port->number];
}

static void follow_adapter(struct graph *graph, struct graph_switch *sw)
{
	if (sw->has_adapter)
		return;
	sw->has_adapter = sw->gained_adapter = true;
	graph->version++;
}

void graph_follow(struct graph *graph, const struct node_port *port, enum port_event event)
{
	struct graph_port *end;

	if (port_is_end_port(port))
		return;
	if (!node_is_switch(port->peer->node)) {
		follow_adapter(graph, graph_switch_of(graph, port->node));
		return;
	}
	end = end_at(graph, port);
	if (event == EVENT_LINK_UP) {
		end->to = (uint16_t)port->peer->node->switch_index;
	} else if (event == EVENT_LINK_DOWN) {
		end->to = NO_SWITCH;
		end->active = false;
		end->went_down = true;
	} else if (!end->active && is_active(port)) {
		end->active = end_at(graph, port->peer)->active = true;
	} else {
		return;
	}
	graph->version++;
}

void graph_reach(struct graph *graph, uint16_t first)
{
	uint32_t head = 0, tail = 0;
	bool activated = false;

	for (uint32_t i = 0; i < graph->count; i++)
		graph->switches[i].reached = i == first;
	if (first != NO_SWITCH)
		graph->queue[tail++] = first;
	while (head < tail) {
		const struct graph_switch *sw = &graph->switches[graph->queue[head++]];

		for (struct graph_port *port = sw->ports; port < sw->end; port++) {
			if (port->to == NO_SWITCH)
				continue;
			activated |= !port->active;
			port->active = true;
			if (!graph->switches[port->to].reached) {
				graph->switches[port->to].reached = true;
				graph->queue[tail++] = port->to;
			}
		}
	}
	graph->version += activated;
}
