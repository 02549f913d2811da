/* What the watcher asks of a record, and of two in a row. */
#include "watcher.h"

/* LocalPortNum only says by which way the request came. */
static bool infos_equal(const uint8_t *a, const uint8_t *b)
{
	uint8_t copy[SMP_DATA_SIZE];

	if (!a || !b)
		return a == b;
	memcpy(copy, b, sizeof(copy));
	port_info_set_local_port(copy, port_info_local_port(a));
	return !memcmp(a, copy, sizeof(copy));
}

static bool ports_equal(const struct fabric_port *a, const struct fabric_port *b)
{
	return a->guid == b->guid && a->peer == b->peer && a->peer_port == b->peer_port &&
	       a->rate.speed == b->rate.speed && infos_equal(a->info, b->info);
}

/* Only a slow sweep reads it, and learning it is no change. */
static bool firmware_differs(const struct fabric_node *a, const struct fabric_node *b)
{
	return a->have & b->have & PART_FIRMWARE &&
	       memcmp(&a->firmware, &b->firmware, sizeof(a->firmware)) != 0;
}

static bool nodes_equal(const struct fabric_node *a, const struct fabric_node *b)
{
	if (a->guid != b->guid || a->type != b->type || a->port_count != b->port_count ||
	    a->system_guid != b->system_guid ||
	    (a->have ^ b->have) & ~(PARTS_OF_DETAIL | PART_FIRMWARE) ||
	    strcmp(a->description, b->description) != 0 || firmware_differs(a, b))
		return false;
	fabric_for_all_ports(port, a)
		if (!ports_equal(port, &b->ports[port->number]))
			return false;
	return true;
}

static bool managers_equal(const struct fabric_manager *a, const struct fabric_manager *b)
{
	return a->node == b->node && a->port == b->port && a->state == b->state &&
	       a->priority == b->priority;
}

/* Moves *@index to the next gap that is not in a table, or gives NULL. */
static const struct fabric_gap *next_gap(const struct fabric *fabric, uint32_t *index)
{
	while (*index < fabric->gap_count && fabric->gaps[*index].part & PARTS_OF_DETAIL)
		++*index;
	return *index < fabric->gap_count ? &fabric->gaps[*index] : NULL;
}

static bool gaps_equal(const struct fabric *first, const struct fabric *second)
{
	for (uint32_t i = 0, j = 0;; i++, j++) {
		const struct fabric_gap *a = next_gap(first, &i), *b = next_gap(second, &j);

		if (!a || !b)
			return a == b;
		if (a->node != b->node || a->port != b->port || a->part != b->part ||
		    a->reason != b->reason)
			return false;
	}
}

bool records_equal(const struct fabric *a, const struct fabric *b)
{
	bool equal = a->node_count == b->node_count && a->manager_count == b->manager_count &&
		     a->origin == b->origin && gaps_equal(a, b);

	for (uint32_t i = 0; equal && i < a->node_count; i++)
		equal = nodes_equal(&a->nodes[i], &b->nodes[i]);
	for (uint32_t i = 0; equal && i < a->manager_count; i++)
		equal = managers_equal(&a->managers[i], &b->managers[i]);
	return equal;
}

/* The GUID of the switch behind a switch's port, or 0. */
static uint64_t trunk_of(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_node *far = &fabric->nodes[port->peer];

	return port->peer_port && port->state == PORT_ACTIVE && fabric_is_switch(far) ? far->guid
										      : 0;
}

/* A host that goes takes nobody else's routes with it. */
bool records_rerouted(const struct fabric *before, const struct fabric *after)
{
	fabric_for_each_node(node, after) {
		const struct fabric_node *old = fabric_node_by_guid(before, node->guid);

		if (!old || old->port_count != node->port_count)
			return true;
		fabric_for_all_ports(port, node) {
			const struct fabric_port *was = &old->ports[port->number];

			if (port->lid != was->lid ||
			    trunk_of(after, port) != trunk_of(before, was) ||
			    (port->state == PORT_ACTIVE && was->state != PORT_ACTIVE))
				return true;
		}
	}
	return false;
}

bool port_is_unsettled(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_port *origin = fabric_origin(fabric);

	if (!port->info || (port->number && port->state <= PORT_DOWN))
		return false;
	if (port->number && port->state != PORT_ACTIVE)
		return true;
	return port == fabric_end_port(fabric, port) &&
	       (!port->lid ||
		(origin->info && port_info_sm_lid(port->info) != port_info_sm_lid(origin->info)));
}
