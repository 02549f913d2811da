/* `gsactl fabric`: the watcher's open findings, as `ibquery check` prints them. */
#include "commands.h"
#include "gsad/formats/findings.h"

static const struct cli_option option_all = {
	"all",
	.help = "print every finding, however many one check has",
};

static const struct cli_option option_quiet = {
	"quiet",
	.letter = 'q',
	.help = "print no text unless there is a finding",
};

static int run(const struct cli_line *line)
{
	json_t *report = call_for_result(line, control_request("fabric", NULL));
	int status = json_true_at(report, "healthy") ? EXIT_SUCCESS : EXIT_FINDINGS;

	if (!report)
		return EXIT_FAILURE;
	if (format_of(line) != OUTPUT_TEXT)
		output_result(OUTPUT_JSON, json_incref(report));
	else if (json_array_size(json_object_get(report, "findings")) ||
		 !cli_given(line, &option_quiet))
		findings_print(stdout, report, cli_given(line, &option_all));
	json_decref(report);
	return status;
}

static void print_accepted(const json_t *report)
{
	findings_print_summary(stdout, report);
	putchar('\n');
}

const struct gsactl_command gsactl_fabric = {
	.cli = {
		.name = "fabric",
		.summary = "say what is wrong with the fabric, and since when",
		.details = "Prints the open findings of the watcher, which Watch = yes in [fabric] "
			   "turns on, as ibquery check would. It sends no MAD.\n"
			   "The exit status is 6 if there is an error, and 0 if there are only "
			   "warnings.",
		.example = "gsactl fabric\n"
			   "gsactl fabric --json",
		.options = CLI_OPTIONS(&option_all, &option_quiet),
	},
	.run = run,
};

const struct gsactl_command gsactl_fabric_accept = {
	.cli = {
		.name = "fabric accept",
		.summary = "take the fabric's present state as right",
		.details = "Saves a snapshot of the fabric as it was expected to be, and closes all "
			   "findings. One opens again if it spreads or grows worse, or if errors "
			   "go on.",
		.example = "gsactl fabric accept",
	},
	.print = print_accepted,
};
