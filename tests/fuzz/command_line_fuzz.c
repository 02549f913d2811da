/*
 * The command lines of the three programs, with a word on each line of the input. No command is
 * run. A refusal says why, and help and completion print nothing that needs escaping.
 */
#include "../../src/daemon/command_line.h"

#include "../../src/gsactl/commands.h"
#include "fuzz/printed.h"
#include "fuzz/text.h"
#include "gsad/cli/help.h"

#define MAX_WORDS 16

extern const struct cli_program ibquery_program;

static void parse(const struct cli_program *program, char **argv)
{
	struct error error = { "" };
	struct cli_line line;

	if (cli_parse(&line, program, argv, &error)) {
		require(*error.text);
	} else if (cli_given(&line, &cli_option_help)) {
		cli_print_help(&line);
	} else if (!cli_given(&line, &cli_option_version)) {
		cli_for_each(option, line.command->options)
			require(option->kind != CLI_NUMBER || !cli_given(&line, option) ||
				(cli_number(&line, option) >= option->min &&
				 cli_number(&line, option) <= option->max));
		if (program == &gsactl_program)
			json_decref(request_of(&line));
	}
	cli_free(&line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct cli_program *const programs[] = { &gsad_program, &gsactl_program,
						       &ibquery_program };
	char *words[MAX_WORDS + 1] = { text_of(NULL, 0) }, *argv[MAX_WORDS + 1];

	for (size_t i = 1; i < MAX_WORDS && size; i++)
		words[i] = take_line(&data, &size);
	printed_begin();
	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		parse(programs[i], words);
		cli_complete(programs[i], memcpy(argv, words, sizeof(argv)));
	}
	printed_end(PRINTED_TEXT);
	for (size_t i = 0; i < MAX_WORDS; i++)
		free(words[i]);
	return 0;
}
