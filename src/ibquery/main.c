#include <stdlib.h>

#include "commands.h"
#include "gsad/io/log.h"

#define ANY INT32_MAX

enum exit_code {
	EXIT_LOCAL_FAILURE = 1,
	EXIT_USAGE,
	EXIT_NO_ANSWER,
	EXIT_REFUSED,
	EXIT_NOT_FOUND,
};

static const struct command {
	const char *name;
	int (*run)(struct query *query);
	const char *arguments;
	int least, most;
	const char *help;
	uint64_t options; /* BIT(id) for each of the special ones */
} commands[] = {
	/* clang-format off */
	{ "nodeinfo", command_nodeinfo, "DEST [PORT]", 1, 2, "type, GUIDs and number of ports", 0 },
	{ "nodedesc", command_nodedesc, "DEST [PORT]", 1, 2, "the description", 0 },
	{ "portinfo", command_portinfo, "DEST [PORT]", 1, 2, "state, rate, LID and settings", 0 },
	{ "switchinfo", command_switchinfo, "DEST [PORT]", 1, 2, "a switch's limits and settings", 0 },
	{ "guids", command_guids, "DEST [PORT]", 1, 2, "the GUID table", 0 },
	{ "pkeys", command_pkeys, "DEST [PORT]", 1, 2, "the P_Key table", 0 },
	{ "sl2vl", command_sl2vl, "DEST [PORT]", 1, 2, "the VL of each SL", 0 },
	{ "vlarb", command_vlarb, "DEST [PORT]", 1, 2, "the VL arbitration tables", 0 },
	{ "counters", command_counters, "DEST [PORT]", 1, 2, "traffic and error counters", 0 },
	{ "path", command_path, "DEST", 1, 1, "the SA's path, and its static rate",
	  BIT(OPTION_RATE_ADAPTER) },
	{ "sa", command_sa, "RECORD [FIELD=VALUE...]", 1, ANY, "the SA's records that match", 0 },
	{ "mcast", command_mcast, "join|leave MGID [FIELD=VALUE...]", 2, ANY,
	  "change this port's membership", 0 },
	{ "ping", command_ping, "DEST", 1, 1, "ask gsad or ibping -S for an echo",
	  BIT(OPTION_COUNT) | BIT(OPTION_INTERVAL) },
	{ "connect", command_connect, "DEST", 1, 1, "connect, echo and disconnect",
	  BIT(OPTION_SERVICE) | BIT(OPTION_RAW_CM) },
	{ "watch", command_watch, "", 0, 0, "subscribe, and print the SA's Reports",
	  BIT(OPTION_COUNT) },
	{ "discover", command_discover, "", 0, 0, "print the fabric as a topology file",
	  BIT(OPTION_WINDOW) | BIT(OPTION_COUNTERS) | BIT(OPTION_DOT) },
	/* clang-format on */
};

static void print_help(void)
{
	puts("Usage: ibquery [OPTION...] COMMAND [ARGUMENT...]\n\nCommands:");
	for (const struct command *row = commands; row < commands + ARRAY_SIZE(commands); row++)
		printf("  %s %-*s%s\n", row->name, 39 - (int)strlen(row->name), row->arguments,
		       row->help);
	puts("\nDEST is a LID, a GUID, a GID, a description or a directed route such as 0,1,5.\n"
	     "For connect it may also be an IP address.\n\nOptions:");
	options_print_help(stdout);
	puts("\nExit status: 0 done, 1 local failure, 2 bad usage, 3 no answer, 4 refused,\n"
	     "5 not found.");
}

static int run_command(struct query *query, const struct command *command, int count)
{
	int err;

	if (count < command->least || count > command->most)
		return query_fail(query, EINVAL, "usage: ibquery %s %s", command->name,
				  command->arguments);
	for (enum option_id id = OPTION_FIRST_SPECIAL; id < OPTION_END; id++)
		if (query->options[id].given && !(command->options & BIT(id)))
			return query_fail(query, EINVAL, "%s does not take --%s", command->name,
					  option_name(id));
	err = query_init(query);
	if (err)
		return err;
	err = command->run(query);
	query_destroy(query);
	return err;
}

static int run(struct query *query, int argc, char **argv)
{
	int first = options_parse(query->options, argc, argv, &query->error);

	if (first < 0)
		return first;
	if (query->options[OPTION_HELP].given) {
		print_help();
		return 0;
	}
	if (query->options[OPTION_VERSION].given) {
		puts("ibquery " GSAD_VERSION);
		return 0;
	}
	if (first >= argc)
		return query_fail(query, EINVAL, "no command given; ibquery --help lists them");

	query->arguments = argv + first + 1;
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcasecmp(commands[i].name, argv[first]))
			return run_command(query, &commands[i], argc - first - 1);
	return query_fail(query, EINVAL, "there is no command \"%s\"; ibquery --help lists them",
			  argv[first]);
}

static int exit_code(int err)
{
	switch (err) {
	case 0:
		return EXIT_SUCCESS;
	case -EINVAL:
		return EXIT_USAGE;
	case -ETIMEDOUT:
		return EXIT_NO_ANSWER;
	case -EREMOTEIO:
		return EXIT_REFUSED;
	case -ENOENT:
		return EXIT_NOT_FOUND;
	default:
		return EXIT_LOCAL_FAILURE;
	}
}

int main(int argc, char **argv)
{
	struct query query = { 0 };
	int err = run(&query, argc, argv);

	if ((fflush(stdout) || ferror(stdout)) && !err)
		err = query_fail(&query, EIO, "cannot write the output: %m");
	if (err)
		log_error("%s", query.error.text);
	return exit_code(err);
}
