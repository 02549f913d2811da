#include "gsad/cli/help.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define PAGE_WIDTH 80
#define OPTION_COLUMN 28
#define COMMAND_COLUMN 36

static PRINTF(2, 3) void append(char text[static CLI_USAGE_SIZE], const char *format, ...)
{
	size_t used = strlen(text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text + used, CLI_USAGE_SIZE - used, format, arguments);
	va_end(arguments);
}

static void append_option(char text[static CLI_USAGE_SIZE], const struct cli_option *option)
{
	append(text, "--%s", option->name);
	if (option->value)
		append(text, " %s", option->value);
}

char *cli_option_usage(const struct cli_option *option, char text[static CLI_USAGE_SIZE])
{
	*text = '\0';
	if (option->letter)
		append(text, "-%c, ", option->letter);
	append_option(text, option);
	return text;
}

char *cli_command_usage(const struct cli_command *command, bool all_options,
			char text[static CLI_USAGE_SIZE])
{
	snprintf(text, CLI_USAGE_SIZE, "%s", command->name);
	if (command->arguments && !command->runs_program)
		append(text, " %s", command->arguments);
	cli_for_each(option, command->options) {
		if (!option->required && !all_options)
			continue;
		append(text, option->required ? " " : " [");
		append_option(text, option);
		append(text, option->required ? "" : "]");
	}
	if (command->runs_program)
		append(text, " %s", command->arguments);
	return text;
}

/* Ends a line that is filled up to @column. The lines that follow it start at @indent. */
static void print_wrapped(const char *text, int column, int indent)
{
	while (*text) {
		int length = (int)strcspn(text, " \n");

		if (column > indent && column + 1 + length > PAGE_WIDTH)
			column = printf("\n%*s", indent, "") - 1;
		column += printf("%s%.*s", column > indent ? " " : "", length, text);
		text += length;
		if (*text == '\n')
			column = printf("\n\n%*s", indent, "") - 2;
		text += !!*text;
	}
	putchar('\n');
}

static void print_entry(int indent, const char *term, int column, const char *meaning)
{
	int used = indent + (int)strlen(term);

	printf("%*s%s", indent, "", term);
	if (used + 2 > column)
		printf("\n%*s", column, "");
	else
		printf("%*s", column - used, "");
	print_wrapped(meaning, column, column);
}

static void print_options(const struct cli_option *const *options)
{
	char usage[CLI_USAGE_SIZE];

	cli_for_each(option, options)
		print_entry(option->letter ? 2 : 6, cli_option_usage(option, usage), OPTION_COLUMN,
			    option->help);
}

/* All of them, or those of a @family. */
static void print_commands(const struct cli_program *program, const char *family)
{
	char usage[CLI_USAGE_SIZE];

	cli_for_each(command, program->commands) {
		if (command->heading && !family)
			printf("\n%s:\n", command->heading);
		if (!family || cli_is_in_family(command, family))
			print_entry(2, cli_command_usage(command, false, usage), COMMAND_COLUMN,
				    command->summary);
	}
}

static void print_introduction(const struct cli_line *line)
{
	const struct cli_command *command = line->command, *self = &line->program->self;
	char usage[CLI_USAGE_SIZE];
	int column = printf("Usage: %s ", self->name);

	if (command == self)
		snprintf(usage, sizeof(usage), "[OPTION...] %s", self->arguments);
	else
		cli_command_usage(command, true, usage);
	print_wrapped(usage, column, column);
	printf("\n%c%s.\n", toupper(*command->summary), command->summary + 1);
	if (command->details) {
		putchar('\n');
		print_wrapped(command->details, 0, 0);
	}
}

static void print_example(const char *example)
{
	printf("\nExample%s:\n", strchr(example, '\n') ? "s" : "");
	for (int length; *example; example += length + !!example[length]) {
		length = (int)strcspn(example, "\n");
		printf("  %.*s\n", length, example);
	}
}

void cli_print_help(const struct cli_line *line)
{
	const struct cli_program *program = line->program;
	const char *name = program->self.name;
	bool whole = line->command == &program->self;

	if (whole && program->commands && line->words[0]) {
		printf("Usage: %s [OPTION...] COMMAND\n\n", name);
		print_commands(program, line->words[0]);
		return;
	}
	print_introduction(line);
	if (whole)
		print_commands(program, NULL);
	if (line->command->options)
		puts("\nOptions:");
	print_options(line->command->options);
	if (whole)
		print_options(cli_standard_options);
	print_example(line->command->example);
	if (!whole && cli_names_family(program, line->command->name)) {
		puts("\nSee also:");
		print_commands(program, line->command->name);
	}

	if (!whole)
		printf("\n`%s --help` lists the options that every command takes.\n", name);
	else if (program->commands)
		printf("\n`%s COMMAND --help` explains a command and its own options.\n", name);
}
