#include "support/topology_flaw.h"

#include "gsad/util/map.h"
#include "gsad/wire/mad.h"

struct seen {
	struct map node_guids;
	struct map port_guids;
	struct map lids;
	uint32_t lids_needed;
};

static bool is_new(struct map *map, uint64_t key)
{
	if (map_get(map, key))
		return false;
	map_put(map, key, map); /* fails only when a test makes it, and then checks less */
	return true;
}

static const char *cable_flaw(const struct topology *topology, uint32_t node, unsigned int number)
{
	const struct topology_port *near = &topology->nodes[node].ports[number], *far;

	if (!near->peer_port)
		return near->rate.width ? "a port without a cable has a rate" : NULL;
	if (!number || near->peer >= topology->node_count ||
	    near->peer_port > topology->nodes[near->peer].port_count)
		return "a cable leads nowhere";
	far = &topology->nodes[near->peer].ports[near->peer_port];
	if (far == near || far->peer != node || far->peer_port != number)
		return "a cable does not lead back";
	if (!width_lanes(near->rate.width) || near->rate.speed >= SPEED_COUNT)
		return "a cable has no rate";
	if (near->rate.width != far->rate.width || near->rate.speed != far->rate.speed)
		return "a cable has two rates";
	return NULL;
}

static const char *address_flaw(const struct topology_port *port, bool live, struct seen *seen)
{
	if (!port->guid || !is_new(&seen->port_guids, port->guid))
		return "a port's GUID is not unique";
	if (port->lmc > 7 || port->lid % BIT(port->lmc) || port->lid > LID_UNICAST_MAX)
		return "a LID is not valid";
	for (unsigned int i = 0; port->lid && i < BIT(port->lmc); i++) {
		if (!is_new(&seen->lids, port->lid + i))
			return "LIDs overlap";
	}
	if (port->lid || live)
		seen->lids_needed += 1u << port->lmc;
	return seen->lids_needed > LID_UNICAST_MAX ? "the LIDs do not fit" : NULL;
}

static const char *node_flaw(const struct topology *topology, uint32_t index, struct seen *seen)
{
	const struct topology_node *node = &topology->nodes[index];
	const char *flaw = NULL;

	if (!node->guid || !is_new(&seen->node_guids, node->guid))
		return "a node's GUID is not unique";
	if (!node->port_count || node->port_count > NODE_MAX_PORTS)
		return "a node's port count is not valid";
	for (unsigned int i = 0; !flaw && i <= node->port_count; i++) {
		flaw = cable_flaw(topology, index, i);
		if (!flaw && (node->type == NODE_SWITCH) == !i)
			flaw = address_flaw(&node->ports[i], !i || node->ports[i].peer_port, seen);
	}
	return flaw;
}

const char *topology_flaw(const struct topology *topology)
{
	const struct topology_node *origin = &topology->nodes[topology->origin];
	struct seen seen = { 0 };
	const char *flaw = NULL;

	if (topology->origin >= topology->node_count ||
	    topology->origin_port > origin->port_count ||
	    (origin->type == NODE_SWITCH) != !topology->origin_port)
		return "the origin is not an end port";
	for (uint32_t i = 0; !flaw && i < topology->node_count; i++)
		flaw = node_flaw(topology, i, &seen);
	map_clear(&seen.node_guids);
	map_clear(&seen.port_guids);
	map_clear(&seen.lids);
	return flaw;
}
