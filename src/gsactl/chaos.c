/* Makes up a scenario from a seed and the cabling, prints it, and plays it. */
#include <inttypes.h>
#include <string.h>

#include "gsad/io/clock.h"
#include "gsad/io/log.h"
#include "gsad/util/parse.h"
#include "gsad/util/random.h"
#include "scenario.h"

/* In mean delays. So about two faults stand at a time. */
#define LONGEST_FAULT 4
#define LINE_SIZE 512

static const struct cli_option option_seed = {
	"seed",
	.kind = CLI_NUMBER,
	.value = "N",
	.max = UINT64_MAX,
	.help = "the same seed and cabling give the same scenario (default: a new one)",
};

static const struct cli_option option_count = {
	"count",
	.kind = CLI_NUMBER,
	.value = "N",
	.min = 1,
	.max = SCENARIO_MAX_STEPS / 2,
	.initial = 10,
	.help = "how many faults (default: 10)",
};

static const struct cli_option option_every = {
	"every",
	.kind = CLI_DURATION,
	.value = "TIME",
	.min = MILLISECOND,
	.initial = 500 * MILLISECOND,
	.help = "the mean delay between them (default: 500ms)",
};

static const struct cli_option option_dry_run = {
	"dry-run",
	.help = "only print the scenario",
};

static const struct mishap {
	const char *command, *value;
	bool of_a_port;
} mishaps[] = {
	{ "link down", "", true },
	{ "link down", "", true },
	{ "link flap", " --every 100ms", true },
	{ "link rate", " 1xSDR", true },
	{ "link loss", " 5%", true },
	{ "link delay", " 20ms", true },
	{ "counter ramp", " SymbolErrorCounter 100", true },
	{ "node mute", "", false },
	{ "node down", "", false },
};

struct chaos {
	const struct cli_line *line;
	struct scenario scenario;
	struct random random;
	uint64_t every;
	uint64_t left; /* until the last fault so far ends */
	unsigned int lines;
	json_t *nodes; /* less those that were found to have no cable */
};

static bool add_line(struct chaos *chaos, const char *text)
{
	struct error error;

	puts(text);
	if (!scenario_add(&chaos->scenario, ++chaos->lines, text, &error))
		return true;
	log_error("%s", error.text);
	return false;
}

/* The number of one that has a cable, 0 if none has, or -1 after a failure. */
static long long pick_port(struct chaos *chaos, const json_t *node)
{
	char *const words[] = { (char *)json_string_at(node, "guid"), NULL };
	json_t *ports = call_for_result(chaos->line, control_request("ports", words)), *port;
	long long number = ports ? 0 : -1;
	size_t index, cabled = 0;

	json_array_foreach(ports, index, port)
		if (json_is_object(json_object_get(port, "peer")) &&
		    !random_below(&chaos->random, ++cabled))
			number = json_integer_at(port, "port");
	json_decref(ports);
	return number;
}

static const json_t *pick_place(struct chaos *chaos, long long *port)
{
	while (json_array_size(chaos->nodes)) {
		size_t index = random_below(&chaos->random, json_array_size(chaos->nodes));
		const json_t *node = json_array_get(chaos->nodes, index);

		*port = pick_port(chaos, node);
		if (*port)
			return *port > 0 ? node : NULL;
		json_array_remove(chaos->nodes, index);
	}
	log_error("the subnet has no cable to break");
	return NULL;
}

/* Whole milliseconds, up to so many mean delays. */
static uint64_t pick_time(struct chaos *chaos, unsigned int most)
{
	return (1 + random_below(&chaos->random, chaos->every / MILLISECOND * most)) * MILLISECOND;
}

static bool add_fault(struct chaos *chaos)
{
	const struct mishap *mishap = &mishaps[random_below(&chaos->random, ARRAY_SIZE(mishaps))];
	char text[LINE_SIZE], after[DURATION_NAME_SIZE], lasting[DURATION_NAME_SIZE];
	char suffix[sizeof(":255")] = "";
	uint64_t delay = pick_time(chaos, 2), duration = pick_time(chaos, LONGEST_FAULT);
	long long port;
	const json_t *node = pick_place(chaos, &port);

	if (!node)
		return false;
	if (mishap->of_a_port)
		snprintf(suffix, sizeof(suffix), ":%u", (uint8_t)port);
	chaos->left = MAX(chaos->left - MIN(chaos->left, delay), duration);
	snprintf(text, sizeof(text), "%s %s %s%s%s --for %s  # %.64s", duration_name(delay, after),
		 mishap->command, json_string_at(node, "guid"), suffix, mishap->value,
		 duration_name(duration, lasting), json_string_at(node, "node"));
	return add_line(chaos, text);
}

static bool make_up(struct chaos *chaos, uint64_t count)
{
	char text[LINE_SIZE], time[DURATION_NAME_SIZE];
	bool made;

	snprintf(text, sizeof(text),
		 "version %d  # gsactl chaos --seed %" PRIu64 " --count %" PRIu64 " --every %s",
		 SCENARIO_VERSION, chaos->random.state, count, duration_name(chaos->every, time));
	made = add_line(chaos, text);
	while (made && count--)
		made = add_fault(chaos);
	snprintf(text, sizeof(text), "%s  # until the last has ended",
		 duration_name(chaos->left, time));
	return made && add_line(chaos, text);
}

static int run(const struct cli_line *line)
{
	struct chaos chaos = {
		.line = line,
		.scenario = { "chaos", socket_of(line) },
		.random.state = cli_given(line, &option_seed) ? cli_number(line, &option_seed)
							      : (uint32_t)random_mix(wall_clock()),
		.every = cli_number(line, &option_every),
	};
	int status = EXIT_FAILURE;

	if (format_of(line) != OUTPUT_TEXT) {
		log_error("chaos prints a scenario, which has no form in JSON");
		return EXIT_USAGE;
	}
	chaos.nodes = call_for_result(line, control_request("nodes", NULL));
	if (chaos.nodes && make_up(&chaos, cli_number(line, &option_count)))
		status = cli_given(line, &option_dry_run) ? EXIT_SUCCESS
							  : scenario_play(&chaos.scenario);
	scenario_free(&chaos.scenario);
	json_decref(chaos.nodes);
	return status;
}

const struct gsactl_command gsactl_chaos = {
	.cli = {
		.name = "chaos",
		.summary = "print a scenario of random faults, and play it",
		.details = "Each fault ends by itself. gsactl play repeats what was printed.",
		.example = "gsactl chaos --seed 7 --count 20 > chaos.scenario",
		.options = CLI_OPTIONS(&option_seed, &option_count, &option_every, &option_dry_run),
	},
	.run = run,
};
