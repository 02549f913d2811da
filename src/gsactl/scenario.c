#include "scenario.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "gsad/cli/help.h"
#include "gsad/io/log.h"
#include "gsad/io/pasted.h"
#include "gsad/io/textfile.h"
#include "gsad/util/array.h"
#include "gsad/util/parse.h"

#define BLANKS " \t"
#define MAX_WORDS 64
/* Room before a line's words, for "gsactl --socket PATH". */
#define PREFIX_WORDS 3

/* In place. Returns how many there are. */
static int split_words(char *next, char **words, struct error *error)
{
	int count = 0;

	for (next += strspn(next, BLANKS); *next && *next != '#'; next += strspn(next, BLANKS)) {
		char *end = next, quote = '\0';

		if (count == MAX_WORDS)
			return error_set(error, E2BIG, "a line may have %d words", MAX_WORDS);
		words[count++] = next;
		for (; *next && (quote || !strchr(BLANKS, *next)); next++) {
			if (quote ? *next == quote : *next == '"' || *next == '\'')
				quote ^= *next;
			else
				*end++ = *next;
		}
		if (quote)
			return error_set(error, EINVAL, "a %c is not closed", quote);
		next += !!*next;
		*end = '\0';
	}
	return count;
}

static int check_version(char **words, struct error *error)
{
	uint64_t version;

	if (!words[1] || words[2] || parse_number(words[1], UINT64_MAX, &version) || !version)
		return error_set(error, EINVAL, "write the version as in \"version %d\"",
				 SCENARIO_VERSION);
	if (version > SCENARIO_VERSION)
		return error_set(error, ENOTSUP,
				 "this gsactl plays scenarios up to version %d; upgrade it",
				 SCENARIO_VERSION);
	return 0;
}

/* None that runs a program, writes a file or goes on until it is stopped. */
static bool may_be_a_step(const struct gsactl_command *command)
{
	return command->fault || command->request || !command->run || command == &gsactl_status ||
	       command == &gsactl_stats;
}

static int parse_command(const struct scenario *scenario, struct scenario_step *step, char **words,
			 struct error *error)
{
	const struct cli_line *line = &step->line;
	int err;

	words += !strcmp(words[0], gsactl_program.self.name);
	if (scenario->socket) {
		*--words = (char *)scenario->socket;
		*--words = (char *)"--socket";
	}
	*--words = (char *)gsactl_program.self.name;
	err = cli_parse(&step->line, &gsactl_program, words, error);
	if (err)
		return err;
	if (cli_given(line, &cli_option_help) || cli_given(line, &cli_option_version) ||
	    socket_of(line) != scenario->socket)
		return error_set(error, EINVAL, "a step takes no --socket, --help or --version");
	if (!may_be_a_step(command_of(line)))
		return error_set(error, EINVAL,
				 "a scenario cannot hold \"%s\"; run that beside gsactl play",
				 line->command->name);
	return 0;
}

static bool is_a_delay(const char *word)
{
	return isdigit((uint8_t)*word) || *word == '.';
}

/* Returns 1 if the line is a step, or else 0 or a negative errno. */
static int parse_step(const struct scenario *scenario, struct scenario_step *step,
		      struct error *error)
{
	char **words = step->argv + PREFIX_WORDS;
	int count = split_words(pasted_tidy(step->text), words, error);

	if (count <= 0)
		return count;
	if (!strcasecmp(words[0], "version"))
		return check_version(words, error);
	if (scenario->count == SCENARIO_MAX_STEPS)
		return error_set(error, E2BIG, "a scenario may have %d steps", SCENARIO_MAX_STEPS);
	if (is_a_delay(words[0])) {
		if (parse_duration(words[0], &step->delay))
			return error_set(error, EINVAL,
					 "\"%s\" is not a delay with its unit, such as 300ms",
					 words[0]);
		words++;
	}
	return (*words ? parse_command(scenario, step, words, error) : 0) ?: 1;
}

static void free_step(struct scenario_step *step)
{
	cli_free(&step->line);
	free(step->argv);
	free(step->text);
}

int scenario_add(struct scenario *scenario, unsigned int number, const char *text,
		 struct error *error)
{
	struct scenario_step *added, step = {
		.number = number,
		.text = strdup(text),
		.argv = calloc(PREFIX_WORDS + MAX_WORDS + 1, sizeof(*step.argv)),
	};
	int status = step.text && step.argv ? parse_step(scenario, &step, error)
					    : error_no_memory(error);

	if (status > 0) {
		added = array_append(scenario->steps, scenario->count);
		if (added) {
			*added = step;
			return 0;
		}
		status = error_no_memory(error);
	}
	free_step(&step);
	return status ? textfile_blame(scenario->name, number, status, error) : 0;
}

void scenario_free(struct scenario *scenario)
{
	for (size_t i = 0; i < scenario->count; i++)
		free_step(&scenario->steps[i]);
	free(scenario->steps);
}

static json_t *rehearsal_request(const struct scenario *scenario)
{
	json_t *steps = json_array();

	for (size_t i = 0; i < scenario->count; i++) {
		const struct scenario_step *step = &scenario->steps[i];
		json_t *request = step->line.command ? request_of(&step->line) : json_object();

		json_object_set_new(request, "after", json_count(step->delay));
		json_array_append_new(steps, request);
	}
	return json_merge(control_request("rehearse", NULL), json_of({ "steps", steps }));
}

int scenario_check(const struct scenario *scenario)
{
	struct control_call call = { .socket = scenario->socket };
	const char *mistake;
	size_t index;
	int status;

	if (control_call(&call, rehearsal_request(scenario))) {
		log_error("%s", call.error.text);
		return EXIT_FAILURE;
	}
	mistake = json_string_at(call.result, "mistake");
	index = (size_t)json_integer_at(call.result, "step");
	status = *mistake ? EXIT_FAILURE : EXIT_SUCCESS;
	if (status && index < scenario->count)
		log_error("%s:%u: %s", scenario->name, scenario->steps[index].number, mistake);
	json_decref(call.result);
	return status;
}

static void pause_for(uint64_t delay)
{
	struct timespec left = { (time_t)(delay / SECOND), (long)(delay % SECOND) };

	while (nanosleep(&left, &left) && errno == EINTR)
		continue;
}

int scenario_play(const struct scenario *scenario)
{
	int status = scenario_check(scenario);

	for (size_t i = 0; !status && i < scenario->count; i++) {
		const struct scenario_step *step = &scenario->steps[i];

		if (output_flush())
			return EXIT_FAILURE;
		pause_for(step->delay);
		status = step->line.command ? gsactl_run(&step->line) : EXIT_SUCCESS;
		if (status)
			log_error("%s:%u: this step failed, and the rest were not played",
				  scenario->name, step->number);
	}
	return status;
}
