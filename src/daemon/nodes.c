/* `gsactl nodes` and `gsactl ports`. */
#include "nodes.h"

#include "gsad/node/link.h"
#include "gsad/subnet/subnet.h"
#include "parts.h"

json_t *node_reference(const struct node *node)
{
	const struct json_member members[] = {
		{ "node", json_text(node->description, NODE_DESCRIPTION_SIZE) },
		{ "guid", json_identifier(node->guid) },
	};

	return json_from(members);
}

json_t *port_reference(const struct node_port *port)
{
	json_t *object = node_reference(port->node);

	json_object_set_new(object, "port", json_count(port->number));
	return object;
}

static json_t *node_json(struct node *node)
{
	unsigned int links_up = 0;
	json_t *object = node_reference(node);
	uint16_t lid = 0;

	node_for_each_end_port(port, node)
		lid = lid ?: port_lid(port);
	node_for_each_physical_port(port, node)
		links_up += link_is_up(port);

	json_object_set_new(object, "type", json_string(node_type_name(node->type)));
	json_object_set_new(object, "lid", json_count(lid));
	json_object_set_new(object, "ports", json_count(node->port_count));
	json_object_set_new(object, "links_up", json_count(links_up));
	json_object_set_new(object, "muted", json_boolean(node->muted));
	return object;
}

static int run_nodes(void *state, struct call *call)
{
	const struct daemon *daemon = state;

	call->result = json_array();
	node_set_for_each(node, &daemon->subnet->nodes)
		if (json_array_append_new(call->result, node_json(node)))
			return error_no_memory(&call->error);
	return 0;
}

static json_t *port_json(const struct node_port *port)
{
	enum physical_state physical = port_info_physical_state(port->info);
	bool end = port_is_end_port(port);
	const struct json_member members[] = {
		{ "port", json_count(port->number) },
		{ "state", json_string(port_state_name(port_state(port))) },
		{ "physical_state", json_string(physical_state_name(physical)) },
		{ "rate", link_is_up(port) ? json_link_rate(port_rate(port)) : json_null() },
		{ "lid", end ? json_count(port_lid(port)) : json_null() },
		{ "guid", end ? json_identifier(port->guid) : json_null() },
		{ "peer", port->peer ? port_reference(port->peer) : json_null() },
	};

	return json_from(members);
}

static int run_ports(void *state, struct call *call)
{
	const struct daemon *daemon = state;
	struct node *node;
	int err = node_set_find_node(&daemon->subnet->nodes, call_argument(call, 0), &node,
				     &call->error);

	if (err)
		return err;
	call->result = json_array();
	node_for_each_port(port, node)
		if (json_array_append_new(call->result, port_json(port)))
			return error_no_memory(&call->error);
	return 0;
}

static const struct command commands[] = {
	{ "nodes", run_nodes },
	{ "ports", run_ports },
	{ 0 },
};

const struct daemon_part nodes_part = {
	.name = "nodes",
	.modes = MODE_SOFT,
	.commands = commands,
};
