#include "support/tables.h"

#include <stdlib.h>

#include "support/test.h"

#define PORTS 96

struct tables tables_read(const struct sim *sim)
{
	const struct sm_view *sm = sm_view(sim->sm);
	uint32_t switches = sim->subnet->nodes.switch_count, lids = sm->top_lid + 1U;
	struct tables tables = { (uint16_t)lids, calloc(switches, lids) };

	assert_non_null(tables.ports);
	for (uint32_t i = 0; i < switches; i++)
		for (uint16_t lid = 0; lid <= sm->top_lid; lid++)
			tables.ports[i * lids + lid] = switch_route(sm->switches[i], lid);
	return tables;
}

void tables_write_back(const struct sim *sim)
{
	const struct sm_view *sm = sm_view(sim->sm);
	uint8_t entries[LFT_PER_BLOCK];

	for (uint32_t i = 0; i < sim->subnet->nodes.switch_count; i++) {
		for (uint16_t block = 0; block <= sm->top_lid / LFT_PER_BLOCK; block++) {
			switch_read_lft(sm->switches[i], block, entries);
			assert_int_equal(switch_write_lft(sm->switches[i], block, entries), 0);
		}
	}
}

static struct node_port *exit_to(struct node *node, uint16_t lid)
{
	return node_port_at(node, switch_route(node, lid));
}

static bool arrives(const struct sim *sim, struct node *node, uint16_t lid)
{
	const struct node_port *target = sm_view(sim->sm)->by_lid[lid];

	for (uint32_t hops = 0; node->sw && hops < sim->subnet->nodes.switch_count; hops++) {
		const struct node_port *exit = exit_to(node, lid);

		if (!exit || !exit->number || port_state(exit) != PORT_ACTIVE)
			return exit == target;
		if (exit->peer == target)
			return true;
		node = exit->peer->node;
	}
	return false;
}

bool tables_lead_everywhere(const struct sim *sim)
{
	const struct sm_view *sm = sm_view(sim->sm);

	for (uint32_t i = 0; i < sim->subnet->nodes.switch_count; i++)
		for (uint16_t lid = 1; sm->switches[i]->ports[0].in_service && lid <= sm->top_lid;
		     lid++)
			if (sm->by_lid[lid] && !arrives(sim, sm->switches[i], lid))
				return false;
	return true;
}

/* A switch's port, as a way out. */
struct channel {
	bool leads_to[PORTS]; /* these ports of the next switch */
	uint16_t last_lid;    /* that was followed through it */
	enum {
		UNSEEN,
		ON_PATH,
		CLEAR
	} state;
};

static struct channel *channel_of(struct channel *all, const struct node_port *port)
{
	return &all[port->node->switch_index * PORTS + port->number];
}

static void add_turns(struct channel *all, struct node *first, uint16_t lid)
{
	const struct node_port *exit = exit_to(first, lid);

	while (exit->peer->node->sw && channel_of(all, exit)->last_lid != lid) {
		const struct node_port *next = exit_to(exit->peer->node, lid);

		channel_of(all, exit)->last_lid = lid;
		channel_of(all, exit)->leads_to[next->number] = true;
		exit = next;
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the longest chain of links */
static bool leads_into_circle(struct channel *all, const struct node_port *port)
{
	struct channel *channel = channel_of(all, port);

	if (channel->state != UNSEEN)
		return channel->state == ON_PATH;
	channel->state = ON_PATH;
	for (unsigned int next = 0; next < PORTS; next++)
		if (channel->leads_to[next] &&
		    leads_into_circle(all, &port->peer->node->ports[next]))
			return true;
	channel->state = CLEAR;
	return false;
}

static bool has_host_in_service(struct node *node)
{
	node_for_each_physical_port(port, node)
		if (port->peer && port->peer->in_service)
			return true;
	return false;
}

bool tables_have_credit_loop(const struct sim *sim)
{
	const struct sm_view *sm = sm_view(sim->sm);
	uint32_t switches = sim->subnet->nodes.switch_count;
	struct channel *all = calloc((size_t)switches * PORTS, sizeof(*all));
	bool found = false;

	assert_non_null(all);
	for (uint32_t i = 0; i < switches; i++) {
		bool is_source = has_host_in_service(sm->switches[i]);

		assert_true(sm->switches[i]->port_count < PORTS);
		for (uint16_t lid = 1; is_source && lid <= sm->top_lid; lid++)
			if (sm->by_lid[lid] && sm->by_lid[lid]->number)
				add_turns(all, sm->switches[i], lid);
	}
	for (uint32_t i = 0; i < switches; i++)
		node_for_each_physical_port(port, sm->switches[i])
			found = found || leads_into_circle(all, port);
	free(all);
	return found;
}
