/* `gsactl health`: a line for each finding, and nothing if all is well. */
#include <string.h>

#include "commands.h"
#include "gsad/io/log.h"

#define EXIT_UNKNOWN 3
/* Well above what a silent manager costs, and below the minute that Slurm allows. */
#define PATIENCE (30 * SECOND)

static void print_findings(const json_t *report)
{
	const json_t *finding;
	size_t index;

	json_array_foreach(json_object_get(report, "findings"), index, finding) {
		const char *port = json_string_at(finding, "port");

		printf("%s%s%s\n", port, *port ? ": " : "", json_string_at(finding, "text"));
	}
}

/* What the findings cannot show. */
static void print_caveats(const json_t *report, const json_t *port)
{
	const char *name = json_string_at(port, "port");
	const json_t *counter;
	size_t index;

	if (!strcmp(json_string_at(report, "mode"), "soft"))
		log_info("on a soft subnet, only the default node's port is checked: %s", name);
	json_array_foreach(json_object_get(port, "saturated"), index, counter)
		log_warning("%s: %s is at its ceiling, and shows no new errors until it is reset",
			    name, json_string_value(counter));
}

static int run(const struct cli_line *line)
{
	struct control_call call = { .socket = socket_of(line), .limit = PATIENCE };
	json_t *report, *port;
	size_t index;
	int status;

	if (control_call(&call, control_request("health", NULL))) {
		log_error("%s", call.error.text);
		return EXIT_UNKNOWN;
	}
	report = call.result;
	if (format_of(line) != OUTPUT_TEXT) {
		output_result(OUTPUT_JSON, json_incref(report));

	} else {
		print_findings(report);
		json_array_foreach(json_object_get(report, "ports"), index, port)
			print_caveats(report, port);
	}
	status = json_true_at(report, "healthy") ? EXIT_SUCCESS : EXIT_FAILURE;
	json_decref(report);
	return status;
}

const struct gsactl_command gsactl_health = {
	.cli = {
		.name = "health",
		.summary = "say what is wrong with this node's links",
		.details = "Prints a line for each finding. The exit status is 1 if a link is "
			   "unhealthy, and 3 if gsad cannot be asked. The limits are in gsa.conf. "
			   "On a soft subnet, it checks the default node's port.",
		.example = "gsactl health",
	},
	.run = run,
};
