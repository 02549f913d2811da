#include "build.h"

#include <stdlib.h>

#include "gsad/node/link.h"
#include "gsad/node/switch.h"

/* A port with no cable can do what the node's best link does. */
static void support_best_speed(struct node *node, const struct topology_node *source)
{
	struct link_rate best = { WIDTH_4X, SPEED_SDR };

	node_for_each_physical_port(port, node)
		best.speed = MAX(best.speed, source->ports[port->number].rate.speed);
	node_for_each_port(port, node) {
		if (port->number && source->ports[port->number].peer_port)
			continue;
		link_support(port, best);
		link_power_on(port);
	}
}

static int add_node(struct node_set *nodes, const struct topology_node *source)
{
	struct node *node = node_create(source->type, source->port_count);

	if (!node)
		return -ENOMEM;
	node->nodes = nodes;
	node->index = nodes->count++;
	nodes->all[node->index] = node;
	node->switch_index = nodes->switch_count;
	nodes->switch_count += node_is_switch(node);

	node->guid = source->guid;
	node->system_guid = source->system_guid;
	node->vendor_id = source->vendor_id;
	node->device_id = source->device_id;
	memcpy(node->description, source->description,
	       strnlen(source->description, NODE_DESCRIPTION_SIZE));
	if (node->sw)
		switch_info_set_enhanced_port0(node->sw->info, source->enhanced_port0);
	support_best_speed(node, source);

	node_for_each_end_port(port, node) {
		const struct topology_port *described = &source->ports[port->number];

		port->guid = described->guid;
		port->known_lid = described->lid;
		port->known_lmc = described->lmc;
		if (map_put(&nodes->ports_by_guid, port->guid, port))
			return -ENOMEM;
	}
	node->identifier = source->identifier ? strdup(source->identifier) : NULL;
	return source->identifier && !node->identifier ? -ENOMEM : 0;
}

int node_set_build(struct node_set *nodes, const struct topology *topology)
{
	nodes->all = calloc(topology->node_count, sizeof(*nodes->all));
	if (!nodes->all)
		return -ENOMEM;
	for (uint32_t i = 0; i < topology->node_count; i++)
		if (add_node(nodes, &topology->nodes[i]))
			return -ENOMEM;

	node_set_for_each(node, nodes) {
		node_for_each_physical_port(port, node) {
			const struct topology_port *end =
				&topology->nodes[node->index].ports[port->number];

			if (end->peer_port && !port->peer)
				link_connect(port, &nodes->all[end->peer]->ports[end->peer_port],
					     end->rate);
		}
	}
	return 0;
}

void node_set_free(struct node_set *nodes)
{
	for (uint32_t i = 0; i < nodes->count; i++)
		node_destroy(nodes->all[i]);
	free(nodes->all);
	map_clear(&nodes->ports_by_guid);
}
