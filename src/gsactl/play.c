#include "gsad/io/log.h"
#include "gsad/io/textfile.h"
#include "scenario.h"

static const struct cli_option option_check = {
	"check",
	.help = "only check the file against the subnet",
};

static int read_steps(struct scenario *scenario, struct textfile *file, struct error *error)
{
	char *text;
	int status;

	while ((status = textfile_read(file, &text, error)) > 0) {
		status = scenario_add(scenario, textfile_line_number(file), text, error);
		if (status)
			return status;
	}
	if (!status && !scenario->count)
		return error_set(error, ENODATA, "%s has no steps", scenario->name);
	return status;
}

static int run(const struct cli_line *line)
{
	struct scenario scenario = { .socket = socket_of(line) };
	int status = EXIT_FAILURE;
	struct textfile *file;
	struct error error;

	if (textfile_open(&file, line->arguments[0], MEBIBYTE, &error)) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}
	scenario.name = textfile_name(file);
	if (read_steps(&scenario, file, &error))
		log_error("%s", error.text);
	else
		status = (cli_given(line, &option_check) ? scenario_check
							 : scenario_play)(&scenario);
	scenario_free(&scenario);
	textfile_close(file);
	return status;
}

const struct gsactl_command gsactl_play = {
	.cli = {
		.name = "play",
		.arguments = "FILE",
		.heading = "Scenarios",
		.summary = "run a file of gsactl commands",
		.details = "A line has a command, and may have a delay before it, as in \"300ms node "
			   "down h7\". The whole file is checked first, and nothing is done if it has "
			   "a mistake. FILE may be - for standard input.",
		.example = "gsactl play /usr/share/gsad/scenarios/dying-cable.scenario",
		.options = CLI_OPTIONS(&option_check),
	},
	.run = run,
};
