#include "sweep.h"

#include "gsad/node/link.h"
#include "gsad/node/switch.h"
#include "gsad/node/tables.h"

#define SUBNET_TIMEOUT 18 /* 1.07 s, as OpenSM sets it */

void sweep_discover(struct sweep *sweep)
{
	struct node_port *manager = sweep->sm->port;
	struct node *first = manager->node;
	uint32_t depth = 0;

	memset(sweep->marks, 0, sweep->nodes->count);
	if (!node_is_switch(first) && link_is_up(manager))
		first = manager->peer->node;
	if (!node_is_switch(first))
		return;

	sweep->marks[first->index] = true;
	sweep->stack[depth++] = first;
	while (depth) {
		struct node *node = sweep->stack[--depth];

		node_for_each_physical_port(port, node) {
			struct node *next = link_is_up(port) ? port->peer->node : NULL;

			if (next && node_is_switch(next) && !sweep->marks[next->index]) {
				sweep->marks[next->index] = true;
				sweep->stack[depth++] = next;
			}
		}
	}
}

bool sweep_reached(const struct sweep *sweep, const struct node_port *port)
{
	const struct node_port *manager = sweep->sm->port;

	if (node_is_switch(port->node))
		return sweep->marks[port->node->index];
	if (!link_is_up(port))
		return false;
	return port == manager || port->peer == manager || sweep->marks[port->peer->node->index];
}

static void mark_taken(struct sweep *sweep, uint16_t lid, uint8_t lmc)
{
	for (unsigned int i = 0; lid && i < 1U << lmc; i++)
		sweep->lid_taken[lid ^ i] = true;
}

static bool has_lid(const struct sweep *sweep, const struct node_port *port)
{
	return sweep->sm->by_lid[port_lid(port)] == port;
}

/* Gives the port these LIDs, unless another port in reach has one of them. */
static bool try_lids(struct sweep *sweep, struct node_port *port, uint16_t lid, uint8_t lmc)
{
	struct sm_view *sm = sweep->sm;
	unsigned int count = 1U << lmc;
	bool changed;

	if (lid < count)
		return false;
	for (unsigned int i = 0; i < count; i++)
		if (sm->by_lid[lid ^ i])
			return false;

	for (unsigned int i = 0; i < count; i++)
		sm->by_lid[lid ^ i] = port;
	sm->top_lid = MAX(sm->top_lid, (uint16_t)(lid | (count - 1)));
	port->known_lid = lid;
	port->known_lmc = lmc;
	changed = port_lid(port) != lid || port_info_lmc(port->info) != lmc;
	port_info_set_lid(port->info, lid);
	port_info_set_lmc(port->info, lmc);
	if (changed)
		port_raise(port, EVENT_LID_CHANGE);
	return true;
}

static bool needs_lid(const struct sweep *sweep, const struct node_port *port)
{
	return !has_lid(sweep, port) && sweep_reached(sweep, port);
}

/* A port keeps the LID that it has. Those out of reach have theirs kept free. */
static bool keep_lids(struct sweep *sweep)
{
	bool all_kept = true;

	node_set_for_each(node, sweep->nodes) {
		node_for_each_end_port(port, node) {
			uint8_t lmc = port_info_lmc(port->info);

			mark_taken(sweep, port_lid(port), lmc);
			if (sweep_reached(sweep, port) &&
			    try_lids(sweep, port, port_lid(port), lmc))
				continue;
			mark_taken(sweep, port->known_lid, port->known_lmc);
			all_kept &= !sweep_reached(sweep, port);
		}
	}
	return all_kept;
}

void sweep_assign_lids(struct sweep *sweep)
{
	struct sm_view *sm = sweep->sm;
	uint16_t next = 1;

	memset(sm->by_lid, 0, (sm->top_lid + 1U) * sizeof(sm->by_lid[0]));
	memset(sweep->lid_taken, 0, sizeof(sweep->lid_taken));
	sm->top_lid = 0;
	if (keep_lids(sweep))
		return;

	node_set_for_each(node, sweep->nodes) {
		node_for_each_end_port(port, node) {
			if (!needs_lid(sweep, port) ||
			    try_lids(sweep, port, port->known_lid, port->known_lmc))
				continue;
			while (next <= LID_UNICAST_MAX && sweep->lid_taken[next])
				next++;
			if (next <= LID_UNICAST_MAX)
				try_lids(sweep, port, next++, 0);
		}
	}
}

static void write_first_pkeys(struct node_port *port, const uint8_t *block)
{
	if (port_prepare_tables(port))
		return;
	port_write_pkeys(port, 0, block);
	port_raise(port, EVENT_PKEY_CHANGE);
}

/* Limited members could not reach an SA that a manager has left limited too. */
static void promote(struct node_port *port)
{
	int index = port_find_partition(port, PKEY_DEFAULT);
	uint8_t block[SMP_DATA_SIZE] = { 0 };

	if (index < 0 || index >= PKEYS_PER_BLOCK ||
	    port_pkey(port, (uint16_t)index) == PKEY_DEFAULT)
		return;
	port_read_pkeys(port, 0, block);
	bits_set(block, 16 * index, 16, PKEY_DEFAULT);
	write_first_pkeys(port, block);
}

/* A port that was reset needs the subnet's prefix, and the keys that its switch enforces. */
static void readmit(struct node_port *port, const struct node_port *manager)
{
	uint64_t prefix = port_info_gid_prefix(manager->info);
	uint8_t block[SMP_DATA_SIZE] = { 0 };

	if (port_info_gid_prefix(port->info) != prefix) {
		port_info_set_gid_prefix(port->info, prefix);
		port_raise(port, EVENT_GID_CHANGE);
	}
	if (!port->tables && port->peer && port_info_enforce_inbound(port->peer->info)) {
		port_read_pkeys(port->peer, 0, block);
		write_first_pkeys(port, block);
	}
}

static void point_at_manager(struct node_port *port, const struct node_port *manager)
{
	uint16_t sm_lid = port_lid(manager);

	if (!port_info_sm_lid(port->info))
		readmit(port, manager);
	if (!port_info_subnet_timeout(port->info))
		port_info_set_subnet_timeout(port->info, SUBNET_TIMEOUT);
	if (port_info_sm_lid(port->info) == sm_lid)
		return;
	port_info_set_sm_lid(port->info, sm_lid);
	port_raise(port, EVENT_SM_CHANGE);
}

void sweep_activate(struct sweep *sweep)
{
	struct sm_view *sm = sweep->sm;

	promote(sm->port);
	if (sm->port->peer)
		promote(sm->port->peer);
	node_set_for_each(node, sweep->nodes) {
		node_for_each_end_port(port, node)
			if (has_lid(sweep, port))
				point_at_manager(port, sm->port);
		node_for_each_port(port, node)
			if (link_is_up(port) && port_state(port) != PORT_ACTIVE &&
			    has_lid(sweep, port_end_port(port)))
				link_advance(port, PORT_ACTIVE);
		if (node->sw && has_lid(sweep, &node->ports[0])) {
			uint8_t *info = node->sw->info;

			node->sw->routes = sm->routes;
			switch_info_set_linear_top(info,
						   MAX(switch_info_linear_top(info), sm->top_lid));
			switch_info_set_port_state_change(info, false);
		}
	}
}
