/* The fabric as it should be. What comes is added at once; what goes stays until it is accepted. */
#include <stdlib.h>

#include "gsad/fabric/match.h"
#include "watcher.h"

/* @places has each node's index in the baseline. */
static int add_nodes(struct fabric *baseline, const struct fabric *fabric, uint32_t *places)
{
	uint32_t old_count = baseline->node_count;
	struct match match;
	int err = match_fabrics(&match, baseline, fabric);

	for (uint32_t i = 0; i < fabric->node_count && !err; i++)
		places[i] = match.was[i] ? match.was[i]->index : old_count;
	match_free(&match);
	for (uint32_t i = 0; i < fabric->node_count && !err; i++) {
		const struct fabric_node *node = &fabric->nodes[i];

		if (places[i] == old_count) {
			places[i] = baseline->node_count;
			err = fabric_add_copy(baseline, node) ? 0 : -ENOMEM;
		} else if (baseline->nodes[places[i]].guid == node->guid && *node->description) {
			/* A host gets its name late in its boot. */
			memcpy(baseline->nodes[places[i]].description, node->description,
			       sizeof(node->description));
		}
	}
	return err;
}

static struct fabric_port *free_port(struct fabric *baseline, uint32_t node, uint8_t number)
{
	struct fabric_node *owner = &baseline->nodes[node];

	return number <= owner->port_count && !owner->ports[number].peer_port
		       ? &owner->ports[number]
		       : NULL;
}

static void add_links(struct fabric *baseline, const struct fabric *fabric, const uint32_t *places)
{
	fabric_for_each_link(port, fabric) {
		struct fabric_port *near = free_port(baseline, places[port->node], port->number);
		struct fabric_port *far = free_port(baseline, places[port->peer], port->peer_port);

		if (near && far)
			fabric_connect(near, far, fabric_link_rate(fabric, port));
	}
}

static int add_managers(struct fabric *baseline, const struct fabric *fabric,
			const uint32_t *places)
{
	int err = 0;

	if (fabric->manager_count < baseline->manager_count)
		return 0;
	baseline->manager_count = 0;
	for (uint32_t i = 0; i < fabric->manager_count && !err; i++) {
		struct fabric_manager manager = fabric->managers[i];

		manager.node = places[manager.node];
		if (manager.port <= baseline->nodes[manager.node].port_count)
			err = fabric_add_manager(baseline, manager);
	}
	return err;
}

static int add_all(struct fabric *baseline, const struct fabric *fabric)
{
	uint32_t *places;
	int err;

	if (!baseline->node_count)
		return fabric_copy(baseline, fabric);
	places = calloc(fabric->node_count, sizeof(*places));
	err = places ? add_nodes(baseline, fabric, places) : -ENOMEM;
	if (!err) {
		add_links(baseline, fabric, places);
		err = add_managers(baseline, fabric, places);
	}
	free(places);
	return fabric_index(baseline) ?: err;
}

/* No check asks a baseline for PortInfo, which would be half of its memory. */
int baseline_extend(struct fabric *baseline, const struct fabric *fabric)
{
	int err = add_all(baseline, fabric);

	fabric_for_each_node(node, baseline) {
		fabric_for_all_ports(port, node) {
			free(port->info);
			port->info = NULL;
			port->have &= (uint16_t)~PART_PORT_INFO;
		}
	}
	baseline->have &= (uint16_t)~PART_PORT_INFO;
	return err;
}
