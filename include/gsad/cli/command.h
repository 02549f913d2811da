/*
 * The command line of gsad, gsactl and ibquery. Each describes itself in the tables below, from
 * which come its parser, its help, its man page and its shell completion.
 *
 * An option is a constant, which any number of commands may list, and its address names it:
 *
 *	static const struct cli_option count = {
 *		"count", .letter = 'c', .kind = CLI_NUMBER, .value = "N", .min = 1, .max = 100,
 *		.help = "stop after so many",
 *	};
 *	... .options = CLI_OPTIONS(&count) ...
 *	cli_number(line, &count)
 *
 * The names of values and arguments guide completion: FILE, SNAPSHOT and PATH are files, DIR is a
 * directory, NODE and NODES are nodes, and a|b are those words.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gsad/util/error.h"

#define EXIT_USAGE 2
#define EXIT_FINDINGS 6 /* the fabric has an error */

enum cli_kind {
	CLI_FLAG,
	CLI_TEXT,
	CLI_NUMBER,   /* from min to max */
	CLI_KEY,      /* a number of 64 bits, which no message repeats */
	CLI_DURATION, /* in nanoseconds, from min */
	CLI_CHOICE,   /* value is "a|b|c", and the number is the word's place in it */
};

struct cli_option {
	const char *name; /* without its dashes */
	char letter;	  /* optional */
	enum cli_kind kind;
	const char *value; /* its name in the help, unless this is a flag */
	uint64_t min, max;
	uint64_t initial; /* the number while the option is not given */
	bool required;
	const char *help; /* a phrase: "stop after so many" */
};

#define CLI_OPTIONS(...) ((const struct cli_option *const[]){ __VA_ARGS__, NULL })

/* A program embeds this in a struct of its own, beside the function that runs it. */
struct cli_command {
	const char *name;      /* one word, or two */
	const char *arguments; /* as in "DEST [PORT]" or "FILE...": the parser counts by this */
	const char *summary;   /* a phrase, for the list of commands */
	const char *details;   /* optional: sentences, with \n between paragraphs */
	const char *example;   /* whole command lines, with \n between them */
	const char *heading;   /* optional: in lists, this command starts a group */
	const struct cli_option *const *options; /* optional */
	bool runs_program; /* its first argument is a program, which owns all that follows */
};

struct cli_program {
	struct cli_command self; /* its options are those of every command, beside -h and -V */
	const struct cli_command *const *commands; /* optional; ends with NULL */
};

struct cli_use {
	const struct cli_option *option;
	const char *text;
	uint64_t number;
};

/* A command line that has been read and checked. */
struct cli_line {
	const struct cli_program *program;
	const struct cli_command *command; /* the program's own, if it has no commands */
	char **arguments;		   /* after the command's name; ends with NULL */
	size_t argument_count;
	bool separated; /* there was a "--" */

	char **words; /* all that is no option */
	struct cli_use *uses;
	size_t use_count;
};

/*
 * A program's main(): answers --help and --version, refuses a wrong line, and else calls @run.
 * Returns the exit status, which is a failure if the output could not be written.
 */
int cli_main(const struct cli_program *program, char **argv, int (*run)(const struct cli_line *));

/* Returns 0, -EINVAL or -ENOMEM. @line points into @argv, and needs cli_free() in any case. */
int cli_parse(struct cli_line *line, const struct cli_program *program, char **argv,
	      struct error *error);
void cli_free(struct cli_line *line);

/* Of an option that is repeated, the last use counts. The text is NULL if there is none. */
bool cli_given(const struct cli_line *line, const struct cli_option *option);
const char *cli_text(const struct cli_line *line, const struct cli_option *option);
uint64_t cli_number(const struct cli_line *line, const struct cli_option *option);

/* For an option whose every use counts: the text of each, and NULL after the last. */
const char *cli_text_at(const struct cli_line *line, const struct cli_option *option, size_t index);
