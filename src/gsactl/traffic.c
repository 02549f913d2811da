#include "commands.h"

const struct gsactl_command gsactl_traffic = {
	.cli = {
		.name = "traffic",
		.arguments = "FROM TO GBPS",
		.heading = "Traffic on a soft subnet",
		.summary = "add a standing flow of data",
		.details = "FROM and TO are each an adapter, a port, a host or a list of hosts such "
			   "as h[0-7,12]. Each sender spreads GBPS gigabits a second over the "
			   "receivers. The flow follows the forwarding tables, and moves the "
			   "counters of each port on its way.",
		.example = "gsactl traffic h0 h7 100",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_traffic_all_to_all = {
	.cli = {
		.name = "traffic all-to-all",
		.arguments = "GBPS [NODES]",
		.summary = "have each adapter spread GBPS over all the others",
		.example = "gsactl traffic all-to-all 150",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_traffic_many_to_one = {
	.cli = {
		.name = "traffic many-to-one",
		.arguments = "TO GBPS [NODES]",
		.summary = "have each adapter send GBPS to one",
		.example = "gsactl traffic many-to-one h7 50 h0,h2,h4",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_traffic_ring = {
	.cli = {
		.name = "traffic ring",
		.arguments = "GBPS [NODES]",
		.summary = "have each adapter send GBPS to the next",
		.example = "gsactl traffic ring 200",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

static void print_flows(const json_t *flows)
{
	const json_t *flow;
	size_t index;

	json_array_foreach(flows, index, flow) {
		const char *from = json_string_at(flow, "from"), *to = json_string_at(flow, "to");

		printf("%-3lld %-11s %s -> %s: %.8g of %.8g Gb/s\n", json_integer_at(flow, "id"),
		       json_string_at(flow, "pattern"), *from ? from : "all", *to ? to : "all",
		       json_number_value(json_object_get(flow, "carried_gbps")),
		       json_number_value(json_object_get(flow, "asked_gbps")));
	}
}

const struct gsactl_command gsactl_traffic_list = {
	.cli = {
		.name = "traffic list",
		.summary = "list the flows, and what the subnet carries of each",
		.example = "gsactl traffic list",
	},
	.print = print_flows,
};

const struct gsactl_command gsactl_traffic_stop = {
	.cli = {
		.name = "traffic stop",
		.arguments = "[ID]",
		.summary = "end a flow, or all of them",
		.example = "gsactl traffic stop 1",
	},
	.fault = true,
};
