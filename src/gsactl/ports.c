#include "commands.h"

static void print_ports(const json_t *ports)
{
	static const struct output_column columns[] = {
		{ "PORT", .key = "port" },
		{ "STATE", .key = "state" },
		{ "PHYSICAL", .key = "physical_state" },
		{ "RATE", .key = "rate" },
		{ "LID", .key = "lid" },
		{ "PEER", "peer", "node" },
		{ "PEER PORT", "peer", "port" },
		{ 0 },
	};

	output_table(ports, columns);
}

const struct gsactl_command gsactl_ports = {
	.cli = {
		.name = "ports",
		.arguments = "NODE",
		.summary = "list a node's ports and their peers",
		.example = "gsactl ports leaf0",
	},
	.print = print_ports,
};
