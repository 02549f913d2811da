/* The names of the soft nodes, `gsactl nodes` and `gsactl ports`. */
#include "gsad/formats/name_map.h"
#include "gsad/subnet/json.h"
#include "parts.h"

static int more_nodes(struct call *call, json_t *items)
{
	const struct node_set *nodes = call->context;

	while (call->cursor < nodes->count && json_array_size(items) < CALL_SLICE)
		if (json_array_append_new(items, soft_node_json(nodes->all[call->cursor++])))
			return -ENOMEM;
	return 0;
}

static int run_nodes(void *state, struct call *call)
{
	return call_list(call, more_nodes, &((struct daemon *)state)->subnet->nodes);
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

static int check_ports(void *state, struct call *call)
{
	const struct daemon *daemon = state;
	struct node *node;

	return node_set_find_node(&daemon->subnet->nodes, call_argument(call, 0), &node,
				  &call->error);
}

static int take_names(void *state UNUSED, struct daemon *daemon, struct error *error)
{
	struct name_map map;
	int err = name_map_load(&map, daemon->options->name_map, &log_warner, error);

	node_set_for_each(node, &daemon->subnet->nodes)
		if (name_map_rename(&map, node->guid, &node->name))
			err = error_no_memory(error);
	name_map_free(&map);
	return err;
}

static const struct command commands[] = {
	{ "nodes", run_nodes },
	{ "ports", run_ports },
	{ 0 },
};

static const struct command checks[] = {
	{ "ports", check_ports },
	{ 0 },
};

const struct daemon_part nodes_part = {
	.name = "nodes",
	.modes = MODE_SOFT,
	.start = take_names,
	.commands = commands,
	.checks = checks,
};
