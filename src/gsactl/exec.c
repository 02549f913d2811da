#include "commands.h"
#include "gsad/io/launch.h"
#include "gsad/io/log.h"
#include "sysfs.h"

static const struct cli_option option_node = {
	"node",
	.kind = CLI_TEXT,
	.value = "NODES",
	.help = "the host or the nodes that the program sees as its adapters, with commas between "
		"them (default: $GSAD_NODE, or the subnet's default node)",
};

static const struct cli_option option_sysfs = {
	"sysfs",
	.help = "show those adapters in /sys/class/infiniband too, in a mount namespace",
};

static int run(const struct cli_line *line)
{
	struct sockaddr_un address;
	struct error error;

	if (cli_given(line, &option_node))
		setenv("GSAD_NODE", cli_text(line, &option_node), true);
	if (cli_given(line, &option_adapters))
		setenv("GSAD_ADAPTERS", cli_text(line, &option_adapters), true);

	/* The program itself would only say that it found no adapter. */
	if (!call_for_effect(line, adapters_request("adapters")) ||
	    (cli_given(line, &option_sysfs) && !sysfs_enter(line)))
		return EXIT_FAILURE;
	control_address(&address, socket_of(line));
	if (launch_prepare(address.sun_path, &error)) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}
	return launch_exec(line->arguments);
}

const struct gsactl_command gsactl_exec = {
	.cli = {
		.name = "exec",
		.arguments = "PROGRAM [ARGUMENT...]",
		.heading = "A soft subnet",
		.summary = "run a program attached to the subnet",
		.details = "All that follows PROGRAM belongs to it, and the exit status is the "
			   "program's.",
		.example = "gsactl exec --node h3 ibstat\n"
			   "gsactl exec --node h0,h1 --adapters mlx5_0,mlx5_1 --sysfs -- bash",
		.options = CLI_OPTIONS(&option_node, &option_adapters, &option_sysfs),
		.runs_program = true,
	},
	.run = run,
};
