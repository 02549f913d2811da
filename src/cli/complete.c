#include <stdio.h>
#include <string.h>

#include "parse.h"

/* The word at @index of @usage, or its last if that repeats; a line for each of a|b. */
static void offer_word(const char *usage, size_t index)
{
	for (; index && strchr(usage, ' '); index--)
		usage = strchr(usage, ' ') + 1;
	if (index && !strstr(usage, "..."))
		return;
	for (; *usage && *usage != ' '; usage++)
		if (!strchr("[].", *usage))
			putchar(*usage == '|' ? '\n' : *usage);
	putchar('\n');
}

static void offer_options(const struct cli_option *const *options)
{
	cli_for_each(option, options) printf("--%s\n", option->name);
}

static void offer(const struct cli_line *line, const char *word)
{
	const struct cli_use *last = line->use_count ? &line->uses[line->use_count - 1] : NULL;
	const struct cli_command *command = line->command;
	const struct cli_program *program = line->program;

	if (command->runs_program && (line->separated || line->argument_count)) {
		printf("PROGRAM %zu\n", line->argument_count);
	} else if (last && last->option->value && !last->text) {
		offer_word(last->option->value, 0);
	} else if (*word == '-') {
		offer_options(command == &program->self ? NULL : command->options);
		offer_options(program->self.options);
		offer_options(cli_standard_options);
	} else if (command != &program->self) {
		offer_word(command->arguments ?: "", line->argument_count);
	}

	if (*word == '-' || (last && last->option->value && !last->text))
		return;
	cli_for_each(other, program->commands) if (!line->words[0] ||
						   (!line->words[1] &&
						    cli_is_in_family(other, line->words[0])))
		offer_word(other->name, !!line->words[0]);
}

void cli_complete(const struct cli_program *program, char **argv)
{
	struct cli_line line;
	const char *word;
	size_t last = 0;

	while (argv[last + 1])
		last++;
	word = last ? argv[last] : "";
	argv[last] = NULL;
	if (!cli_skim(&line, program, argv))
		offer(&line, word);
	cli_free(&line);
}
