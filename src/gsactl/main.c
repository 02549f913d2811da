#include <stdlib.h>
#include <string.h>

#include "gsactl.h"
#include "gsad/io/log.h"

#define USAGE_WIDTH 42

/* clang-format off */
static const struct subcommand subcommands[] = {
	{ "status", "", "the pool, the ports and the clients", .print = print_status },
	{ "stats", "", "MADs by class, and drops by reason", .print = print_stats },
	{ "health", "", "what is wrong with the links", .run = run_health },
	{ "top", "[--interval TIME] [--count N]", "watch rates, the pool and drops", .run = run_top },
	{ "trace", "[--node NODE[,NODE...]] [--class CLASS[,CLASS...]]", "print a line for each MAD",
	  .run = run_trace },
	{ "capture", "[--node NODE[,NODE...]] [--class CLASS[,CLASS...]] [--keys] FILE|-",
	  "write MADs to a pcap file", .run = run_capture },
	{ "reload", "", "read gsa.conf again", .print = print_reload },
	{ "exec", "[--node NODE[,NODE...]] [--adapters NAME[,NAME...]] [--sysfs] -- COMMAND...",
	  "run a program attached", .run = run_exec },
	{ "sysfs", "[--adapters NAME[,NAME...]] NODE[,NODE...] DIR",
	  "keep a live DIR/class/infiniband", .run = run_sysfs },
	{ "nodes", "", "list a soft subnet's nodes", .print = print_nodes },
	{ "ports", "NODE", "list a node's ports", 1, 1, .print = print_ports },
	{ "events", "", "follow link changes and traps", .run = run_events },
	{ "link down", "NODE:PORT", "cut a link", 1, 1, .fault = true },
	{ "link up", "NODE:PORT", "restore it", 1, 1, .fault = true },
	{ "link flap", "NODE:PORT --every TIME", "do both in each period", .run = run_flap,
	  .fault = true },
	{ "link rate", "NODE:PORT RATE", "retrain it, as at 1xEDR", 2, 2, .fault = true },
	{ "link loss", "NODE:PORT PERCENT", "lose packets on it", 2, 2, .fault = true },
	{ "link delay", "NODE:PORT TIME", "delay them, as by 50ms", 2, 2, .fault = true },
	{ "link add", "NODE:PORT NODE:PORT [RATE]", "plug a cable in", 2, 3, .fault = true },
	{ "link remove", "NODE:PORT [NODE:PORT]", "pull it out", 1, 2, .fault = true },
	{ "node mute", "NODE", "make a node answer nothing", 1, 1, .fault = true },
	{ "node unmute", "NODE", "let it answer again", 1, 1, .fault = true },
	{ "node reboot", "NODE", "reset it as at power-on", 1, 1, .fault = true },
	{ "counter set", "NODE:PORT NAME VALUE", "set a counter", 3, 3, .fault = true },
	{ "counter add", "NODE:PORT NAME VALUE", "add to it", 3, 3, .fault = true },
	{ "counter ramp", "NODE:PORT NAME VALUE", "add to it every second", 3, 3, .fault = true },
	{ "faults clear", "", "undo all faults", .fault = true },
	{ "faults", "", "list them", .print = print_faults },
};
/* clang-format on */

#define for_each_subcommand(s)                                                                    \
	for (const struct subcommand *s = subcommands; s < subcommands + ARRAY_SIZE(subcommands); \
	     s++)

/* The subcommands that begin with @word, or all of them. Returns how many there are. */
static int list_subcommands(FILE *out, const char *word)
{
	int count = 0;

	for_each_subcommand(s) {
		int width;

		if (word && (strcspn(s->name, " ") != strlen(word) ||
			     strncmp(s->name, word, strlen(word)) != 0))
			continue;
		if (!count++)
			fputs("usage: gsactl [--socket PATH] [--json] COMMAND\n\n", out);
		width = fprintf(out, "  %s %s", s->name, s->arguments);
		if (width >= USAGE_WIDTH)
			width = fputc('\n', out) == EOF;
		fprintf(out, "%*s%s\n", USAGE_WIDTH - width, "", s->help);
	}
	return count;
}

int refuse_usage(const struct invocation *invocation)
{
	log_error("usage: gsactl %s %s", invocation->subcommand->name,
		  invocation->subcommand->arguments);
	return EXIT_USAGE;
}

/* How many of @words make up @name, or 0 if they do not. */
static int match_name(const char *name, char *const *words)
{
	for (int count = 0; words[count]; count++) {
		size_t length = strcspn(name, " ");

		if (strlen(words[count]) != length || strncmp(words[count], name, length) != 0)
			break;
		if (!name[length])
			return count + 1;
		name += length + 1;
	}
	return 0;
}

static int run_subcommand(const struct invocation *invocation)
{
	const struct subcommand *subcommand = invocation->subcommand;
	int count = invocation->argc - 1;

	if (subcommand->run)
		return subcommand->run(invocation);
	if (count < subcommand->min_arguments || count > subcommand->max_arguments)
		return refuse_usage(invocation);
	return call_and_print(invocation,
			      request_create(subcommand->name, count, invocation->argv + 1));
}

static int run(struct invocation *invocation)
{
	const char *first = invocation->argv[0];

	for_each_subcommand(subcommand) {
		int words = match_name(subcommand->name, invocation->argv);
		int status;

		if (!words)
			continue;
		invocation->subcommand = subcommand;
		invocation->argc -= words - 1;
		invocation->argv += words - 1;
		status = run_subcommand(invocation);
		if (!status && subcommand->fault &&
		    !client_do(request_create("sysfs sync", 0, NULL)))
			return EXIT_FAILURE;
		return status;
	}
	if (!list_subcommands(stderr, first))
		log_error("unknown command \"%s\"; see gsactl --help", first);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	struct invocation invocation = { .argv = argv + 1 };
	bool help = false, ours = true;
	int status;

	/* The common options may stand anywhere before a command's own words. */
	for (int i = 1; i < argc; i++) {
		ours &= strcmp(argv[i], "--") != 0;
		if (ours && !strcmp(argv[i], "--json"))
			invocation.json = true;
		else if (ours && !strcmp(argv[i], "--socket") && i + 1 < argc)
			setenv("GSAD_SOCKET", argv[++i], true);
		else if (ours && (!strcmp(argv[i], "--help") || !strcmp(argv[i], "-h")))
			help = true;
		else if (ours && !strcmp(argv[i], "--version"))
			return puts("gsactl " GSAD_VERSION) == EOF;
		else
			invocation.argv[invocation.argc++] = argv[i];
	}
	invocation.argv[invocation.argc] = NULL;

	if (help && list_subcommands(stdout, invocation.argv[0]))
		return EXIT_SUCCESS;
	status = run(&invocation);
	if (fflush(stdout) || ferror(stdout)) {
		log_error("cannot write the output: %m");
		return EXIT_FAILURE;
	}
	return status;
}
