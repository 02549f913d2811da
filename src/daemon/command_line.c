#include "command_line.h"

#include <stdlib.h>

#include "gsad/config/load.h"
#include "gsad/daemon/daemon.h"
#include "gsad/formats/name_map.h"
#include "gsad/hw/self_test.h"
#include "gsad/io/log.h"

static const struct cli_option option_config = {
	"config",
	.letter = 'c',
	.kind = CLI_TEXT,
	.value = "FILE",
	.help = "the settings (default: " DEFAULT_CONFIG ", if it exists)",
};

static const struct cli_option option_socket = {
	"socket",
	.kind = CLI_TEXT,
	.value = "PATH",
	.help = "where to listen for gsactl and attached programs",
};

static const struct cli_option option_topology = {
	"topology",
	.kind = CLI_TEXT,
	.value = "FILE|SHAPE",
	.help = "serve a soft subnet: the fabric in FILE, where - is standard input, or "
		"fat-tree:LEVELS,RADIX, rail:HOSTS,RAILS, dragonfly+:GROUPS,RADIX, "
		"torus:X,Y,Z or tofu:X,Y,Z, each with [,RATE]",
};

static const struct cli_option option_cold = {
	"cold",
	.help = "leave out the built-in SM, so that the ports wait in Init for a subnet manager",
};

static const struct cli_option option_node = {
	"node",
	.kind = CLI_TEXT,
	.value = "NAMES",
	.help = "the host or the nodes that PROGRAM sees as its adapters, with commas between them",
};

static const struct cli_option option_sysfs = {
	"sysfs",
	.help = "show PROGRAM its adapters in /sys/class/infiniband too, in a mount namespace",
};

static const struct cli_option option_name_map = {
	"node-name-map",
	.kind = CLI_TEXT,
	.value = "FILE",
	.help = "names for a soft subnet's nodes, by GUID (default: " DEFAULT_NAME_MAP
		", if it exists)",
};

static const struct cli_option option_check_config = {
	"check-config",
	.help = "check the settings, print those in force, and exit",
};

static const struct cli_option option_host = {
	"host",
	.kind = CLI_TEXT,
	.value = "NAME",
	.help = "with --check-config, print the settings that this host would get",
};

static const struct cli_option option_self_test = {
	"self-test",
	.help = "try what gsad assumes on this machine's ports, changing nothing, and print a "
		"report that names no host, adapter or address; exit 1 if a trial fails",
};

const struct cli_program gsad_program = {
	.self = {
		.name = "gsad",
		.arguments = "[-- PROGRAM [ARGUMENT...]]",
		.summary = "serve this node's InfiniBand ports, or a soft subnet",
		.details = "With --topology and a PROGRAM, gsad runs the program attached to the "
			   "subnet, and exits with its status.",
		.example = "gsad --topology fat-tree:2,4 -- smpquery -D nodeinfo 0\n"
			   "gsad --topology fabric.topo -- bash\n"
			   "gsad --topology rail:4,8 --node h1 --sysfs -- ibstatus\n"
			   "gsad -c gsa.conf --check-config",
		.options = CLI_OPTIONS(&option_config, &option_socket, &option_topology,
				       &option_cold, &option_node, &option_sysfs, &option_name_map,
				       &option_check_config, &option_host, &option_self_test),
		.runs_program = true,
	},
};

static int check_config(const struct daemon_options *options)
{
	static struct config config;
	struct error error;

	if (daemon_load_config(&config, options, &error)) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}
	config_print(&config, stdout);
	return EXIT_SUCCESS;
}

static int self_test(void)
{
	struct error error;
	int failures = self_test_run(stdout, &error);

	if (failures < 0)
		log_error("%s", error.text);
	return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int check_combination(const struct cli_line *line, struct error *error)
{
	bool soft = cli_given(line, &option_topology);

	/* Or a pattern that matches two topology files would run the second. */
	if (line->argument_count && !line->separated)
		return error_set(error, EINVAL, "unexpected \"%s\"; %s", line->arguments[0],
				 soft ? "a command goes after --"
				      : "a file or a shape goes after --topology");
	if (line->separated && !line->argument_count)
		return error_set(error, EINVAL, "-- needs a command after it");
	if (!soft && line->separated)
		return error_set(error, EINVAL, "a command needs --topology");
	if (!soft && cli_given(line, &option_cold))
		return error_set(error, EINVAL, "--cold needs --topology");
	if (!soft && cli_given(line, &option_name_map))
		return error_set(error, EINVAL, "--node-name-map needs --topology");
	if (!line->separated && (cli_given(line, &option_node) || cli_given(line, &option_sysfs)))
		return error_set(error, EINVAL, "--node and --sysfs need a command after --");
	if (cli_given(line, &option_host) && !cli_given(line, &option_check_config))
		return error_set(error, EINVAL, "--host needs --check-config");
	if (cli_given(line, &option_self_test) && (soft || cli_given(line, &option_check_config)))
		return error_set(
			error, EINVAL,
			"--self-test goes alone; for a soft subnet, run it as the command after --");
	return 0;
}

int gsad_run(const struct cli_line *line)
{
	struct daemon_options options = {
		.config_path = cli_text(line, &option_config),
		.socket_path = cli_text(line, &option_socket),
		.topology = cli_text(line, &option_topology),
		.host = cli_text(line, &option_host),
		.name_map = cli_text(line, &option_name_map),
		.cold = cli_given(line, &option_cold),
		.command = line->separated ? line->arguments : NULL,
		.node = cli_text(line, &option_node),
		.sysfs = cli_given(line, &option_sysfs),
	};
	struct error error;

	if (check_combination(line, &error)) {
		log_error("%s", error.text);
		return EXIT_USAGE;
	}
	if (cli_given(line, &option_self_test))
		return self_test();
	return cli_given(line, &option_check_config) ? check_config(&options)
						     : daemon_run(&options);
}
