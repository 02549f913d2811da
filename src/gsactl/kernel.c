#include "commands.h"

static const struct cli_option option_quirks = {
	"quirks",
	.kind = CLI_TEXT,
	.value = "LIST",
	.help = "imitate odd adapters: no-qp0, multi-plane, no-sma, no-verbs, require-grh, virtual, "
		"management",
};

static json_t *request_adapters(const struct cli_line *line)
{
	return json_merge(
		control_request(line->command->name, line->arguments),
		json_of({ "quirks", append_list(json_array(), cli_text(line, &option_quirks)) }));
}

static void print_devices(const json_t *devices)
{
	static const struct output_column columns[] = {
		{ "DEVICE", .key = "device" },
		{ "GUID", .key = "guid" },
		{ "STATE", .key = "state" },
		{ "INTERFACES", .key = "interfaces" },
		{ "QUIRKS", .key = "quirks" },
		{ "NODE", .key = "node" },
		{ 0 },
	};

	if (json_array_size(devices))
		output_table(devices, columns);
}

const struct gsactl_command gsactl_kernel_add = {
	.cli = {
		.name = "kernel add",
		.arguments = "NODES...",
		.heading = "Kernel adapters on a soft subnet",
		.summary = "make soft nodes InfiniBand devices of the running kernel",
		.details = "Verbs, IPoIB and all other programs then work on them with no preloaded "
			   "library. gsad must run as root, with the module ib_gsad loaded. A device "
			   "that an earlier gsad has left behind is taken over.",
		.example = "gsactl kernel add h1,h14",
		.options = CLI_OPTIONS(&option_quirks),
	},
	.request = request_adapters,
	.print = print_devices,
};

const struct gsactl_command gsactl_kernel_remove = {
	.cli = {
		.name = "kernel remove",
		.arguments = "NODES...",
		.summary = "take their devices out of the kernel, even if they are in use",
		.example = "gsactl kernel remove h14",
	},
	.print = print_devices,
};

const struct gsactl_command gsactl_kernel_list = {
	.cli = {
		.name = "kernel list",
		.summary = "list the devices, with their nodes and network interfaces",
		.example = "gsactl kernel list",
	},
	.print = print_devices,
};
