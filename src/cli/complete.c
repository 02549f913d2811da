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
	cli_for_each(option, options)
		printf("--%s\n", option->name);
}

static void offer_arguments(const struct cli_line *line)
{
	const struct cli_program *program = line->program;
	char *const *words = line->words;

	if (line->command != &program->self)
		offer_word(line->command->arguments ?: "", line->argument_count);
	cli_for_each(command, program->commands)
		if (!words[0] || (!words[1] && cli_is_in_family(command, words[0])))
			offer_word(command->name, !!words[0]);
}

static void offer(const struct cli_line *line, const char *word)
{
	const struct cli_use *last = line->use_count ? &line->uses[line->use_count - 1] : NULL;
	const struct cli_program *program = line->program;
	bool option = !line->separated && (*word == '-' || !program->commands);

	if (last && last->option->value && !last->text) {
		offer_word(last->option->value, 0);
	} else if (line->command->runs_program && (line->argument_count || !option)) {
		printf("PROGRAM %zu\n", line->argument_count);
	} else if (option) {
		offer_options(line->command->options);
		offer_options(program->self.options);
		offer_options(cli_standard_options);
	} else {
		offer_arguments(line);
	}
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
