/* `gsactl health`: a line for each finding, and nothing if all is well. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gsactl.h"
#include "gsad/io/log.h"

#define EXIT_UNKNOWN 3
/* Well above what a silent manager costs, and below the minute that Slurm allows. */
#define PATIENCE_SECONDS 30

/* A frozen gsad must not freeze the node's health check. */
static void give_up(int signal UNUSED)
{
	static const char message[] = "gsactl: gsad does not answer\n";
	ssize_t written UNUSED = write(STDERR_FILENO, message, sizeof(message) - 1);

	_exit(EXIT_UNKNOWN);
}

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

int run_health(const struct invocation *invocation)
{
	json_t *report, *port;
	size_t index;
	int status;

	if (invocation->argc != 1)
		return refuse_usage(invocation);
	signal(SIGALRM, give_up);
	alarm(PATIENCE_SECONDS);
	report = client_call(request_create("health", 0, NULL), NULL, NULL);
	alarm(0);
	if (!report)
		return EXIT_UNKNOWN;
	if (invocation->json) {
		print_json(report);
	} else {
		print_findings(report);
		json_array_foreach(json_object_get(report, "ports"), index, port)
			print_caveats(report, port);
	}
	status = json_true_at(report, "healthy") ? EXIT_SUCCESS : EXIT_FAILURE;
	json_decref(report);
	return status;
}
