#include "support/fabric_flaw.h"

static const char *port_flaw(const struct fabric *fabric, const struct fabric_port *near)
{
	const struct fabric_port *far;

	if (near->lmc > 7 || near->lid > LID_UNICAST_MAX)
		return "a LID is not valid";
	if (near->rate.speed >= SPEED_COUNT || (near->rate.width && !width_lanes(near->rate.width)))
		return "a rate is not valid";
	if (!near->peer_port)
		return NULL;
	if (!near->number || near->peer >= fabric->node_count ||
	    near->peer_port > fabric->nodes[near->peer].port_count)
		return "a cable leads nowhere";
	far = fabric_peer(fabric, near);
	return far == near || fabric_peer(fabric, far) != near ? "a cable does not lead back"
							       : NULL;
}

const char *fabric_flaw(const struct fabric *fabric)
{
	const struct fabric_node *origin = &fabric->nodes[fabric->origin];
	const char *flaw = NULL;

	if (fabric->origin >= fabric->node_count || fabric->origin_port > origin->port_count ||
	    fabric_is_switch(origin) != !fabric->origin_port)
		return "the origin is not an end port";
	fabric_for_each_node(node, fabric) {
		if (!node->guid || !node->port_count || node->port_count > NODE_MAX_PORTS)
			return "a node's GUID or port count is not valid";
		fabric_for_all_ports(port, node)
			flaw = flaw ?: port_flaw(fabric, port);
	}
	return flaw;
}
