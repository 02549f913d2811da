/* `gsactl nodes` and `gsactl ports`. */
#include "gsad/subnet/json.h"
#include "parts.h"

static int run_nodes(void *state, struct call *call)
{
	const struct daemon *daemon = state;

	call->result = json_array();
	node_set_for_each(node, &daemon->subnet->nodes)
		if (json_array_append_new(call->result, soft_node_json(node)))
			return error_no_memory(&call->error);
	return 0;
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
		if (json_array_append_new(call->result, soft_port_json(port)))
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
