/* Drops from a record what a walk from its origin would no longer find. */
#include <stdlib.h>

#include "gsad/fabric/fabric.h"

#define DROPPED UINT32_MAX

static bool is_reached(const struct fabric *fabric, const struct fabric_node *node)
{
	return node->entry_port || node->index == fabric->origin;
}

/* An adapter's port answers only by its own cable. */
static bool is_seen(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_node *node = fabric_node_of(fabric, port);
	const struct fabric_port *peer = fabric_peer(fabric, port);

	if (fabric_is_switch(node) || port == fabric_origin(fabric))
		return is_reached(fabric, node);
	return peer && !peer->silent && is_reached(fabric, fabric_node_of(fabric, peer));
}

/* @places has each node's new index. */
static void prune_lists(struct fabric *fabric, const uint32_t *places)
{
	uint32_t gaps = 0, managers = 0;

	for (uint32_t i = 0; i < fabric->gap_count; i++) {
		struct fabric_gap gap = fabric->gaps[i];

		if (places[gap.node] == DROPPED ||
		    (gap.port && !is_seen(fabric, fabric_port_at(fabric, gap.node, gap.port))))
			continue;
		gap.node = places[gap.node];
		fabric->gaps[gaps++] = gap;
	}
	for (uint32_t i = 0; i < fabric->manager_count; i++) {
		struct fabric_manager manager = fabric->managers[i];

		if (!is_seen(fabric, fabric_port_at(fabric, manager.node, manager.port)))
			continue;
		manager.node = places[manager.node];
		fabric->managers[managers++] = manager;
	}
	fabric->gap_count = gaps;
	fabric->manager_count = managers;
}

static void clear_unseen_ports(struct fabric *fabric)
{
	fabric_for_each_node(node, fabric) {
		fabric_for_each_port(port, node) {
			if (is_seen(fabric, port))
				continue;
			fabric_disconnect(fabric, port);
			fabric_free_port(port);
		}
	}
}

static void move_node(struct fabric *fabric, struct fabric_node *node, const uint32_t *places)
{
	node->index = places[node->index];
	for (unsigned int number = 0; number <= node->port_count; number++) {
		struct fabric_port *port = &node->ports[number];

		port->node = node->index;
		port->peer = port->peer_port ? places[port->peer] : 0;
	}
	fabric->nodes[node->index] = *node;
}

int fabric_prune(struct fabric *fabric)
{
	uint32_t *places = calloc(fabric->node_count, sizeof(*places));
	uint32_t kept = 0;

	if (!places)
		return -ENOMEM;
	fabric_for_each_node(node, fabric)
		places[node->index] = is_reached(fabric, node) ? kept++ : DROPPED;
	prune_lists(fabric, places);
	clear_unseen_ports(fabric);
	fabric_for_each_node(node, fabric) {
		if (places[node->index] == DROPPED)
			fabric_free_node(node);
		else
			move_node(fabric, node, places);
	}
	fabric->origin = places[fabric->origin];
	fabric->node_count = kept;
	free(places);
	return 0;
}
