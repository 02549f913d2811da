#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gsad/cli/help.h"
#include "gsad/cli/output.h"
#include "gsad/io/log.h"

const struct cli_option cli_option_help = { "help", .letter = 'h', .help = "print the help" };
const struct cli_option cli_option_version = { "version", .letter = 'V',
					       .help = "print the version" };
const struct cli_option *const cli_standard_options[] = { &cli_option_help, &cli_option_version,
							  NULL };

static const struct cli_use *last_use(const struct cli_line *line, const struct cli_option *option)
{
	for (size_t i = line->use_count; i--;)
		if (line->uses[i].option == option)
			return &line->uses[i];
	return NULL;
}

bool cli_given(const struct cli_line *line, const struct cli_option *option)
{
	return last_use(line, option);
}

const char *cli_text(const struct cli_line *line, const struct cli_option *option)
{
	const struct cli_use *use = last_use(line, option);

	return use ? use->text : NULL;
}

uint64_t cli_number(const struct cli_line *line, const struct cli_option *option)
{
	const struct cli_use *use = last_use(line, option);

	return use ? use->number : option->initial;
}

const char *cli_text_at(const struct cli_line *line, const struct cli_option *option, size_t index)
{
	for (size_t i = 0; i < line->use_count; i++)
		if (line->uses[i].option == option && !index--)
			return line->uses[i].text;
	return NULL;
}

void cli_free(struct cli_line *line)
{
	free(line->words);
	free(line->uses);
}

static int run_line(const struct cli_program *program, char **argv,
		    int (*run)(const struct cli_line *))
{
	struct cli_line line;
	struct error error;
	int err = cli_parse(&line, program, argv, &error), status = EXIT_SUCCESS;

	if (err) {
		log_error("%s", error.text);
		status = err == -EINVAL ? EXIT_USAGE : EXIT_FAILURE;
	} else if (cli_given(&line, &cli_option_help)) {
		cli_print_help(&line);
	} else if (cli_given(&line, &cli_option_version)) {
		printf("%s %s\n", program->self.name, GSAD_VERSION);
	} else {
		status = run(&line);
	}
	cli_free(&line);
	return status;
}

int cli_main(const struct cli_program *program, char **argv, int (*run)(const struct cli_line *))
{
	int status = EXIT_SUCCESS, err;

	if (argv[0] && argv[1] && !strcmp(argv[1], "--complete"))
		cli_complete(program, argv + 1);
	else
		status = run_line(program, argv, run);

	err = output_flush();
	if (err)
		log_error("cannot write the output: %s", strerror(-err));
	return err ? EXIT_FAILURE : status;
}
