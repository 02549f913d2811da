#include "commands.h"

static void print_nodes(const json_t *nodes)
{
	static const struct output_column columns[] = {
		{ "GUID", .key = "guid" },   { "TYPE", .key = "type" },
		{ "LID", .key = "lid" },     { "PORTS", .key = "ports" },
		{ "UP", .key = "links_up" }, { "MUTED", .key = "muted" },
		{ "NODE", .key = "node" },   { 0 },
	};

	output_table(nodes, columns);
}

const struct gsactl_command gsactl_nodes = {
	.cli = {
		.name = "nodes",
		.summary = "list the nodes",
		.example = "gsactl nodes",
	},
	.print = print_nodes,
};
