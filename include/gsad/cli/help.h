/* What help, man pages and completion take from the tables. */
#pragma once

#include "gsad/cli/command.h"

#define CLI_USAGE_SIZE 256

/* Every program has these. */
extern const struct cli_option cli_option_help, cli_option_version;
extern const struct cli_option *const cli_standard_options[];

/* Over options or commands. @list may be NULL. */
#define cli_for_each(item, list)                                     \
	for (__typeof__(**(list)) *item, *const *item##_at = (list); \
	     item##_at && (item = *item##_at); item##_at++)

/* "-c, --count N" */
char *cli_option_usage(const struct cli_option *option, char text[static CLI_USAGE_SIZE]);

/* "link flap NODE:PORT --every TIME", and if asked for, "[--count N]" for each other option. */
char *cli_command_usage(const struct cli_command *command, bool all_options,
			char text[static CLI_USAGE_SIZE]);

/* Whether @word is the first of two in the name of @command, as "link" is in "link down". */
bool cli_is_in_family(const struct cli_command *command, const char *word);
bool cli_names_family(const struct cli_program *program, const char *word);

/* For the command of @line, or else the family that it names, or else the program. */
void cli_print_help(const struct cli_line *line);

/*
 * For packaging/completion.bash, which runs `PROGRAM --complete WORD...`. Prints what the last of
 * @argv may be, one a line: a word, or the name of a value.
 */
void cli_complete(const struct cli_program *program, char **argv);
