/*
 * usage: fill_man_page PROGRAM <PROGRAM.8.in >PROGRAM.8
 *
 * Replaces the lines @COMMANDS@, @OPTIONS@ and @EXAMPLES@ with what the program's tables say.
 */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gsad/cli/help.h"

extern const struct cli_program gsad_program, gsactl_program, ibquery_program;

/* As roff text on lines of its own, with @separator for each line break. */
static void print_text(const char *text, const char *separator)
{
	for (const char *next = text; *next; next++) {
		if ((next == text || next[-1] == '\n') && (*next == '.' || *next == '\''))
			fputs("\\&", stdout);
		if (*next == '\n')
			fputs(separator, stdout);
		else if (*next == '-' || *next == '\\')
			fputs(*next == '-' ? "\\-" : "\\e", stdout);
		else
			putchar(*next);
	}
	putchar('\n');
}

static void print_entry(const char *term, const char *phrase)
{
	char sentence[1024];

	fputs(".TP\n.B ", stdout);
	print_text(term, "");
	snprintf(sentence, sizeof(sentence), "%c%s.", toupper(*phrase), phrase + 1);
	print_text(sentence, "");
}

static void print_options(const struct cli_option *const *options)
{
	char usage[CLI_USAGE_SIZE];

	cli_for_each(option, options)
		print_entry(cli_option_usage(option, usage), option->help);
}

static void print_example(const char *example)
{
	puts(".EX");
	print_text(example, "\n");
	puts(".EE");
}

static void print_command(const struct cli_command *command)
{
	char usage[CLI_USAGE_SIZE];

	if (command->heading)
		printf(".SS %s\n", command->heading);
	print_entry(cli_command_usage(command, false, usage), command->summary);
	if (command->details) {
		puts(".IP");
		print_text(command->details, "\n.IP\n");
	}
	puts(".RS");
	print_options(command->options);
	puts(".PP");
	print_example(command->example);
	puts(".RE");
}

static void fill(const struct cli_program *program, const char *line)
{
	if (!strcmp(line, "@COMMANDS@\n")) {
		cli_for_each(command, program->commands)
			print_command(command);
	} else if (!strcmp(line, "@OPTIONS@\n")) {
		print_options(program->self.options);
		print_options(cli_standard_options);
	} else if (!strcmp(line, "@EXAMPLES@\n")) {
		print_example(program->self.example);
	} else {
		fputs(line, stdout);
	}
}

int main(int argc, char **argv)
{
	const struct cli_program *const programs[] = { &gsad_program, &gsactl_program,
						       &ibquery_program, NULL };
	char line[BUFSIZ];

	cli_for_each(program, programs) {
		if (argc != 2 || strcmp(argv[1], program->self.name) != 0)
			continue;
		while (fgets(line, sizeof(line), stdin))
			fill(program, line);
		return fflush(stdout) || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
	}
	return EXIT_USAGE;
}
