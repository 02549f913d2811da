#include "commands.h"
#include "gsad/io/log.h"

static const struct cli_option option_timeout = {
	"timeout",
	.kind = CLI_DURATION,
	.value = "TIME",
	.help = "give up after so long, and exit with 1 (default: never)",
};

static json_t *request(const struct cli_line *line)
{
	json_t *timeout = cli_given(line, &option_timeout)
				  ? json_count(cli_number(line, &option_timeout))
				  : NULL;

	return json_merge(control_request(line->command->name, line->arguments),
			  json_of({ "timeout", timeout }));
}

static int run(const struct cli_line *line)
{
	struct control_call call = { .socket = socket_of(line), .limit = TIME_NEVER };

	if (control_call(&call, request(line))) {
		log_error("%s", call.error.text);
		return EXIT_FAILURE;
	}
	if (format_of(line) != OUTPUT_TEXT)
		output_result(OUTPUT_JSON, json_incref(call.result));
	json_decref(call.result);
	return EXIT_SUCCESS;
}

const struct gsactl_command gsactl_wait = {
	.cli = {
		.name = "wait",
		.arguments = "NODE:PORT down|active",
		.summary = "wait until a port is in that state",
		.details = "A state that lasts only a moment counts too.",
		.example = "gsactl wait h1:1 active --timeout 10s",
		.options = CLI_OPTIONS(&option_timeout),
	},
	.run = run,
	.request = request,
};

const struct gsactl_command gsactl_wait_subnet = {
	.cli = {
		.name = "wait subnet",
		.summary = "wait until a manager has brought the subnet up",
		.details = "Every link that the manager can reach is then Active, every port knows "
			   "the manager, and no route leads into a link that is down.",
		.example = "gsactl wait subnet --timeout 1m",
		.options = CLI_OPTIONS(&option_timeout),
	},
	.run = run,
	.request = request,
};
