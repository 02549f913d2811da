/*
 * Options may come before the command that they belong to, so a line is read twice: leniently to
 * find the command, and then by that command's rules.
 */
#include "parse.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gsad/util/parse.h"
#include "gsad/util/suggest.h"
#include "gsad/util/time.h"

struct parser {
	struct cli_line *line;
	char **next;
	bool lenient;
	struct error *error;
};

#define refuse(parser, ...) error_set((parser)->error, EINVAL, __VA_ARGS__)

/* By @name, or without one by @letter. */
static const struct cli_option *option_in(const struct cli_option *const *options, const char *name,
					  char letter)
{
	cli_for_each(option, options)
		if (name ? !strcmp(option->name, name) : option->letter == letter)
			return option;
	return NULL;
}

/* One that the line's command takes. */
static const struct cli_option *own_option(const struct cli_line *line, const char *name,
					   char letter)
{
	return option_in(line->command->options, name, letter) ?:
	       option_in(line->program->self.options, name, letter) ?:
	       option_in(cli_standard_options, name, letter);
}

static const struct cli_option *any_option(const struct cli_line *line, const char *name,
					   char letter)
{
	const struct cli_option *option = own_option(line, name, letter);

	cli_for_each(command, line->program->commands)
		option = option ?: option_in(command->options, name, letter);
	return option;
}

static bool lacks_command(const struct cli_line *line)
{
	return line->program->commands && line->command == &line->program->self;
}

static void offer_options(struct suggestion *suggestion, const struct cli_option *const *options)
{
	cli_for_each(option, options)
		suggestion_offer(suggestion, option->name);
}

/* @dashes and @name are how it was written, and @word is what a suggestion should resemble. */
static int refuse_option(struct parser *parser, const char *dashes, const char *name,
			 const char *word)
{
	const struct cli_line *line = parser->line;
	struct suggestion suggestion = { .typed = word };

	offer_options(&suggestion, line->command->options);
	offer_options(&suggestion, line->program->self.options);
	offer_options(&suggestion, cli_standard_options);
	cli_for_each(command, lacks_command(line) ? line->program->commands : NULL)
		offer_options(&suggestion, command->options);

	if (!dashes[1] ? any_option(line, NULL, *name) : any_option(line, name, 0))
		error_format(parser->error, "%s does not take %s%s", line->command->name, dashes,
			     name);
	else
		error_format(parser->error, "unknown option %s%s", dashes, name);
	if (suggestion.best)
		return refuse(parser, "%s; did you mean --%s?", parser->error->text,
			      suggestion.best);
	return refuse(parser, "%s; --help lists the options", parser->error->text);
}

static int read_choice(struct parser *parser, struct cli_use *use)
{
	const char *choice = use->option->value;

	for (use->number = 0; *choice; use->number++) {
		size_t length = strcspn(choice, "|");

		if (length == strlen(use->text) && !strncasecmp(choice, use->text, length))
			return 0;
		choice += length + (choice[length] == '|');
	}
	return refuse(parser, "--%s takes %s, not \"%s\"", use->option->name, use->option->value,
		      use->text);
}

static int read_value(struct parser *parser, struct cli_use *use)
{
	const struct cli_option *option = use->option;

	switch (option->kind) {
	case CLI_FLAG:
		return use->text ? refuse(parser, "--%s takes no value", option->name) : 0;
	case CLI_TEXT:
		return *use->text ? 0 : refuse(parser, "--%s needs a value", option->name);
	case CLI_NUMBER:
		if (!parse_number(use->text, option->max, &use->number) &&
		    use->number >= option->min)
			return 0;
		return refuse(parser,
			      "--%s takes a number from %" PRIu64 " to %" PRIu64 ", not \"%s\"",
			      option->name, option->min, option->max, use->text);
	case CLI_KEY:
		if (!parse_number(use->text, UINT64_MAX, &use->number))
			return 0;
		return refuse(parser, "--%s takes a number of 64 bits", option->name);
	case CLI_DURATION:
		if (parse_duration(use->text, &use->number))
			return refuse(parser, "--%s takes a time such as 200ms or 2s, not \"%s\"",
				      option->name, use->text);
		if (use->number >= option->min)
			return 0;
		return refuse(parser, "--%s takes a time of %gms or more, not \"%s\"", option->name,
			      (double)option->min / MILLISECOND, use->text);
	case CLI_CHOICE:
		break;
	}
	return read_choice(parser, use);
}

/* @text is the value that came in the option's own word, if any. */
static int add_use(struct parser *parser, const struct cli_option *option, const char *text)
{
	struct cli_use *use = &parser->line->uses[parser->line->use_count++];

	if (!text && option->kind != CLI_FLAG && *parser->next)
		text = *parser->next++;
	*use = (struct cli_use){ option, text, 0 };
	if (!text && option->kind != CLI_FLAG)
		return refuse(parser, "--%s needs a value", option->name);
	return read_value(parser, use);
}

static const struct cli_option *find_option(const struct cli_line *line, const char *name,
					    char letter)
{
	return (lacks_command(line) ? any_option : own_option)(line, name, letter);
}

/* --name, --name=value, -f, -fg, -ovalue or -fovalue */
static int read_option(struct parser *parser, const char *word)
{
	const char *equals = strchrnul(word, '='), *start = word + 1 + (word[1] == '-');
	const struct cli_option *option;
	char name[CLI_USAGE_SIZE];

	snprintf(name, sizeof(name), "%.*s", (int)(equals - start), start);
	if (word[1] == '-') {
		option = find_option(parser->line, name, 0);
		return option ? add_use(parser, option, *equals ? equals + 1 : NULL)
			      : refuse_option(parser, "--", name, name);
	}
	for (const char *letter = start; *letter; letter++) {
		option = find_option(parser->line, NULL, *letter);
		if (!option)
			return refuse_option(parser, "-", (char[]){ *letter, '\0' }, name);
		if (option->kind != CLI_FLAG)
			return add_use(parser, option, letter[1] ? letter + 1 : NULL);
		add_use(parser, option, NULL);
	}
	return 0;
}

static size_t name_words(const struct cli_line *line)
{
	return line->command == &line->program->self ? 0 : 1 + !!strchr(line->command->name, ' ');
}

/* Not "-", which is a file, nor a negative number. */
static bool is_option(const char *word)
{
	return word[0] == '-' && word[1] && !isdigit((uint8_t)word[1]);
}

static int read_words(struct parser *parser, char **argv)
{
	struct cli_line *line = parser->line;
	size_t count = 0, named = name_words(line);
	bool literal = false;
	int err = 0;

	line->use_count = 0;
	line->separated = false;
	for (parser->next = argv + !!*argv; *parser->next && (!err || parser->lenient);) {
		char *word = *parser->next++;

		if (literal || !is_option(word)) {
			line->words[count++] = word;
			literal |= line->command->runs_program && count > named;
		} else if (!strcmp(word, "--")) {
			literal = line->separated = true;
		} else {
			err = read_option(parser, word);
		}
	}
	line->words[count] = NULL;
	line->arguments = line->words + MIN(named, count);
	line->argument_count = count - MIN(named, count);
	return err;
}

bool cli_is_in_family(const struct cli_command *command, const char *word)
{
	return !strncasecmp(command->name, word, strlen(word)) &&
	       command->name[strlen(word)] == ' ';
}

bool cli_names_family(const struct cli_program *program, const char *word)
{
	cli_for_each(command, program->commands)
		if (cli_is_in_family(command, word))
			return true;
	return false;
}

/* Of "faults" and "faults clear", the longer. */
static const struct cli_command *find_command(const struct cli_program *program, char **words)
{
	const struct cli_command *found = &program->self;

	cli_for_each(command, words[0] ? program->commands : NULL) {
		if (!strcasecmp(command->name, words[0]))
			found = command;
		else if (words[1] && cli_is_in_family(command, words[0]) &&
			 !strcasecmp(command->name + strlen(words[0]) + 1, words[1]))
			return command;
	}
	return found;
}

int cli_skim(struct cli_line *line, const struct cli_program *program, char **argv)
{
	struct error ignored;
	struct parser parser = { .line = line, .lenient = true, .error = &ignored };
	size_t words = 0, letters = 0;

	for (; argv[words]; words++)
		letters += argv[words][0] == '-' ? strlen(argv[words]) : 0;
	*line = (struct cli_line){
		.program = program,
		.command = &program->self,
		.words = calloc(words + 1, sizeof(*line->words)),
		.uses = calloc(letters + 1, sizeof(*line->uses)),
	};
	if (!line->words || !line->uses)
		return -ENOMEM;
	read_words(&parser, argv);
	line->command = find_command(program, line->words);
	read_words(&parser, argv);
	return 0;
}

static const char *closest_second_word(const struct cli_line *line)
{
	struct suggestion suggestion = { .typed = line->words[1] };

	cli_for_each(command, line->program->commands)
		if (cli_is_in_family(command, line->words[0]))
			suggestion_offer(&suggestion, strchr(command->name, ' ') + 1);
	return suggestion.best;
}

/* The first word is right, as in "link dwon". */
static int refuse_second_word(struct parser *parser)
{
	const char *first = parser->line->words[0], *second = parser->line->words[1];
	const char *closest = second ? closest_second_word(parser->line) : NULL;
	struct error known = { "" };

	cli_for_each(command, parser->line->program->commands)
		if (cli_is_in_family(command, first))
			error_format(&known, "%s%s%s", known.text, *known.text ? ", " : "",
				     strchr(command->name, ' ') + 1);
	if (!second)
		return refuse(parser, "%s needs one of: %s", first, known.text);
	if (closest)
		return refuse(parser, "unknown command \"%s %s\"; did you mean \"%s %s\"?", first,
			      second, first, closest);
	return refuse(parser, "unknown command \"%s %s\"; %s takes: %s", first, second, first,
		      known.text);
}

static int refuse_command(struct parser *parser)
{
	const struct cli_line *line = parser->line;
	const char *program = line->program->self.name;
	char both[CLI_USAGE_SIZE];
	struct suggestion one = { .typed = line->words[0] }, two = { .typed = both };
	const struct suggestion *better;

	if (!line->words[0])
		return refuse(parser, "no command given; %s --help lists them", program);
	if (cli_names_family(line->program, line->words[0]))
		return refuse_second_word(parser);

	snprintf(both, sizeof(both), "%s %s", line->words[0], line->words[1] ?: "");
	cli_for_each(command, line->program->commands)
		suggestion_offer(line->words[1] && strchr(command->name, ' ') ? &two : &one,
				 command->name);
	better = two.best && (!one.best || two.distance <= one.distance) ? &two : &one;
	if (better->best)
		return refuse(parser, "unknown command \"%s\"; did you mean \"%s\"?", better->typed,
			      better->best);
	return refuse(parser, "unknown command \"%s\"; %s --help lists them", one.typed, program);
}

/* Returns 0, or -EINVAL with what is missing or too much. */
static int check_usage(struct parser *parser)
{
	const struct cli_line *line = parser->line;
	const char *usage = line->command->arguments ?: "";
	size_t count = 0;
	int depth = 0;

	for (const char *next = usage; *next; next++) {
		depth += (*next == '[') - (*next == ']');
		if (next != usage && next[-1] != ' ')
			continue;
		if (count++ >= line->argument_count && !depth)
			return refuse(parser, "%.*s is missing", (int)strcspn(next, " ."), next);
	}
	if (line->argument_count > count && !strstr(usage, "..."))
		return refuse(parser, "unexpected \"%s\"", line->arguments[count]);
	cli_for_each(option, line->command->options)
		if (option->required && !cli_given(line, option))
			return refuse(parser, "--%s is missing", option->name);
	return 0;
}

/* As in "traffic lsit", where "traffic h0" only lacks more arguments. */
static bool mistypes_second_word(const struct cli_line *line)
{
	return name_words(line) == 1 && line->argument_count &&
	       cli_names_family(line->program, line->words[0]) &&
	       (!line->command->arguments || closest_second_word(line));
}

static int check_line(struct parser *parser)
{
	const struct cli_line *line = parser->line;
	bool help = cli_given(line, &cli_option_help);
	char usage[CLI_USAGE_SIZE];

	if (cli_given(line, &cli_option_version) ||
	    (help && (!line->words[0] || cli_names_family(line->program, line->words[0]))))
		return 0;
	if (lacks_command(line) || line->command != find_command(line->program, line->words))
		return refuse_command(parser);
	if (help || !check_usage(parser))
		return 0;
	if (mistypes_second_word(line))
		return refuse_second_word(parser);
	return refuse(parser, "%s; usage: %s %s", parser->error->text, line->program->self.name,
		      cli_command_usage(line->command, true, usage));
}

int cli_parse(struct cli_line *line, const struct cli_program *program, char **argv,
	      struct error *error)
{
	struct parser parser = { .line = line, .error = error };

	if (cli_skim(line, program, argv))
		return error_no_memory(error);
	return read_words(&parser, argv) ?: check_line(&parser);
}
