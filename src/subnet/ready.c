#include "gsad/subnet/ready.h"

#include <stdlib.h>

#include "gsad/node/link.h"
#include "gsad/node/switch.h"

/* The end ports that a manager can reach, from its own. */
struct reach {
	const struct node_port **ports;
	size_t count;
	bool *has_switch;   /* by switch index */
	bool doubts_routes; /* the built-in SM's are costly to read, and right after each sweep */
};

static bool is_manager(const struct node_port *port)
{
	return port_info_capabilities(port->info) & CAP_IS_SM;
}

/* No manager can do anything for a node that does not answer. */
static bool leads_on(const struct node_port *port)
{
	return port->peer && link_is_up(port) && !port->peer->node->muted;
}

static void add_end(struct reach *reach, const struct node_port *end)
{
	if (!end->number) {
		if (reach->has_switch[end->node->switch_index])
			return;
		reach->has_switch[end->node->switch_index] = true;
	} else if (reach->count && end == reach->ports[0]) {
		return;
	}
	reach->ports[reach->count++] = end;
}

static int check_link(struct reach *reach, const struct node_port *port, struct error *error)
{
	if (!leads_on(port))
		return 0;
	if (port_state(port) != PORT_ACTIVE)
		return error_set(error, EAGAIN, "%s:%u is in the state %s", port->node->description,
				 port->number, port_state_name(port_state(port)));
	if (port_is_end_port(port) && port != reach->ports[0])
		return 0;
	add_end(reach, port_end_port(port->peer));
	return 0;
}

static int check_end(struct reach *reach, const struct node_port *end, struct error *error)
{
	int err = 0;

	if (!port_lid(end) || !port_owns_lid(reach->ports[0], port_info_sm_lid(end->info)))
		return error_set(error, EAGAIN, "%s:%u has not heard from the manager on %s",
				 end->node->description, end->number,
				 reach->ports[0]->node->description);
	if (end->number)
		return check_link(reach, end, error);
	node_for_each_physical_port(port, end->node)
		err = err ?: check_link(reach, port, error);
	return err;
}

/* A link that has never been up can be on no route, and most switches have only such. */
static bool has_lost_a_link(struct node *node)
{
	node_for_each_physical_port(port, node)
		if (!link_is_up(port) && port->cable.width)
			return true;
	return false;
}

static int check_routes(const struct reach *reach, struct node *node, struct error *error)
{
	if (!node_is_switch(node) || !has_lost_a_link(node))
		return 0;
	for (size_t i = 0; i < reach->count; i++) {
		uint16_t lid = port_lid(reach->ports[i]);
		const struct node_port *exit = node_port_at(node, switch_route(node, lid));

		if (exit && !link_is_up(exit))
			return error_set(error, EAGAIN,
					 "%s still routes LID %u by port %u, which is down",
					 node->description, lid, exit->number);
	}
	return 0;
}

static int check_manager(struct reach *reach, const struct node_port *manager, struct error *error)
{
	int err = 0;

	memset(reach->has_switch, false, manager->node->nodes->switch_count);
	reach->count = 0;
	add_end(reach, manager);
	for (size_t i = 0; !err && i < reach->count; i++)
		err = check_end(reach, reach->ports[i], error);
	if (!err && reach->count == 1 && manager->node->nodes->count > 1)
		return error_set(error, EAGAIN, "the manager on %s reaches no other node",
				 manager->node->description);
	for (size_t i = 0; !err && reach->doubts_routes && i < reach->count; i++)
		err = check_routes(reach, reach->ports[i]->node, error);
	return err;
}

static int check_managers(struct reach *reach, const struct node_set *nodes, struct error *error)
{
	int err = error_set(error, EAGAIN, "no subnet manager is running");

	node_set_for_each(node, nodes)
		node_for_each_end_port(port, node)
			if (err && is_manager(port) && !node->powered_off && !node->muted)
				err = check_manager(reach, port, error);
	return err;
}

int subnet_check_ready(const struct subnet *subnet, struct error *error)
{
	const struct node_set *nodes = &subnet->nodes;
	struct reach reach = { .has_switch = malloc(nodes->switch_count + 1U),
			       .doubts_routes = subnet->managers };
	size_t ends = 1;
	int err;

	node_set_for_each(node, nodes)
		ends += node_is_switch(node) ? 1 : node->port_count;
	reach.ports = calloc(ends, sizeof(const struct node_port *));
	err = reach.ports && reach.has_switch ? check_managers(&reach, nodes, error)
					      : error_no_memory(error);
	free(reach.ports);
	free(reach.has_switch);
	return err;
}
