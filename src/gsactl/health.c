/* `gsactl health`: a line for each finding, and nothing if all is well. */
#include <string.h>

#include "commands.h"
#include "gsad/health/answer.h"
#include "gsad/health/standalone.h"
#include "gsad/io/log.h"

#define EXIT_UNKNOWN 3
/* Well above what a silent manager costs, and below the minute that Slurm allows. */
#define PATIENCE (30 * SECOND)
#define LOCAL_PATIENCE SECOND

static const struct cli_option option_local = {
	"local",
	.help = "fail only if no job should start here; do not ask the SA, and do without gsad if need be",
};

/* Does what gsad would have, after a @call that failed with @err. */
static int do_without_gsad(struct control_call *call, int err, const char *forget)
{
	struct sockaddr_un address;
	const struct standalone_request request = { address.sun_path, err == -ENOTCONN, forget };

	if (control_address(&address, call->socket))
		return err;
	log_notice("no answer from gsad at %s; reading the ports without it", address.sun_path);
	return health_standalone(&request, &call->result, &call->error);
}

static void print_report(const json_t *report)
{
	const json_t *finding;
	size_t index;

	json_array_foreach(json_object_get(report, "findings"), index, finding)
		health_print_finding(finding);
	if (!strcmp(json_string_at(report, "mode"), "soft"))
		log_info("on a soft subnet, only the default node's port is checked: %s",
			 json_string_at(json_array_get(json_object_get(report, "ports"), 0),
					"port"));
}

static int run(const struct cli_line *line)
{
	bool local = cli_given(line, &option_local);
	struct control_call call = { .socket = socket_of(line),
				     .limit = local ? LOCAL_PATIENCE : PATIENCE };
	json_t *request = control_request("health", NULL);
	int err, status;

	json_object_set_new(request, "local", json_boolean(local));
	err = control_call(&call, request);
	if (err && local)
		err = do_without_gsad(&call, err, NULL);
	if (err) {
		log_error("%s", call.error.text);
		return EXIT_UNKNOWN;
	}
	if (format_of(line) == OUTPUT_TEXT)
		print_report(call.result);
	else
		output_result(OUTPUT_JSON, json_incref(call.result));
	status = json_true_at(call.result, "healthy") ? EXIT_SUCCESS : EXIT_FAILURE;
	json_decref(call.result);
	return status;
}

static int run_forget(const struct cli_line *line)
{
	struct control_call call = { .socket = socket_of(line), .limit = PATIENCE };
	int err = control_call(&call, control_request("health forget", line->arguments));

	if (err == -ENOTCONN)
		err = do_without_gsad(&call, err, line->arguments[0] ?: "");
	if (err)
		log_error("%s", call.error.text);
	else if (format_of(line) != OUTPUT_TEXT)
		output_result(OUTPUT_JSON, json_incref(call.result));
	json_decref(call.result);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct gsactl_command gsactl_health = {
	.cli = {
		.name = "health",
		.summary = "say what is wrong with this node's links",
		.details = "Prints a line for each finding, with local errors first. The exit "
			   "status is 1 if there is a finding, or with --local a local error, and "
			   "3 if the ports cannot be judged. The limits are in gsa.conf. "
			   "On a soft subnet, it checks the default node's port.",
		.example = "gsactl health\n"
			   "gsactl health --local --json",
		.options = CLI_OPTIONS(&option_local),
	},
	.run = run,
};

const struct gsactl_command gsactl_health_forget = {
	.cli = {
		.name = "health forget",
		.arguments = "[PORT]",
		.summary = "forget a port's past, after a repair",
		.details = "Clears the errors, flaps and best rate of one port or adapter, or of "
			   "all. A port that is down or has gone is no longer expected.",
		.example = "gsactl health forget mlx5_0/1",
	},
	.run = run_forget,
};
