/* Scenarios: messages are safe to show, a rehearsal changes nothing, and timed faults end. */
#include "../../src/gsactl/scenario.h"

#include "fuzz/message.h"
#include "fuzz/printed.h"
#include "gsad/subnet/rehearsal.h"
#include "support/sim.h"

/* Longer delays and durations are cut short, since a flapping link would take long to simulate. */
#define LONGEST SECOND
#define MAX_LINES 40

static struct sim sim;

static void read_scenario(struct scenario *scenario, char *text)
{
	struct error error;
	char *line;

	for (unsigned int number = 1; number <= MAX_LINES && (line = strsep(&text, "\n")); number++)
		if (scenario_add(scenario, number, line, &error))
			require_clean(error.text);
}

static bool parse_fault(const struct scenario_step *step, struct fault *fault)
{
	json_t *request = step->line.command ? request_of(&step->line) : NULL;
	const json_t *words = json_object_get(request, "arguments");
	const char *arguments[FAULT_MAX_ARGUMENTS];
	struct error error;
	int err;

	for (size_t i = 0; i < FAULT_MAX_ARGUMENTS; i++)
		arguments[i] = json_string_value(json_array_get(words, i)) ?: "";
	err = fault_parse(fault, &sim.subnet->nodes, json_string_at(request, "command"), arguments,
			  &error);
	fault->duration = MIN((uint64_t)json_integer_at(request, "for"), LONGEST);
	json_decref(request);
	return !err;
}

static uint64_t hash_of_cabling(void)
{
	uint64_t hash = 0;

	node_set_for_each(node, &sim.subnet->nodes) {
		node_for_each_port(port, node) {
			require(!port->peer || port->peer->peer == port);
			hash = random_mix(hash + (uintptr_t)port->peer) + port->guid + node->guid;
		}
	}
	return hash;
}

static void rehearse_all(const struct scenario *scenario)
{
	uint64_t before = hash_of_cabling();
	struct rehearsal rehearsal = { 0 };
	struct error error;
	struct fault fault;

	for (size_t i = 0; i < scenario->count; i++) {
		rehearsal_enter(&rehearsal);
		rehearsal.clock += MIN(scenario->steps[i].delay, LONGEST);
		rehearsal_catch_up(&rehearsal, rehearsal.clock);
		if (parse_fault(&scenario->steps[i], &fault))
			rehearse(&rehearsal, &fault, &error);
		rehearsal_leave(&rehearsal);
		require(hash_of_cabling() == before);
	}
	rehearsal_free(&rehearsal);
}

static void print_standing(void)
{
	const struct standing_fault *entry;

	printed_begin();
	list_for_each(entry, &sim.subnet->faults.standing, link)
		fault_print(&entry->fault, stdout);
	printed_end(PRINTED_TEXT);
}

static void play_all(const struct scenario *scenario)
{
	struct error error;
	struct fault fault;

	for (size_t i = 0; i < scenario->count; i++) {
		sim_advance(&sim, MIN(scenario->steps[i].delay, LONGEST));
		if (parse_fault(&scenario->steps[i], &fault))
			fault_apply(sim.subnet, &fault, &error);
		hash_of_cabling();
	}
	print_standing();
	sim_advance(&sim, LONGEST);
	require(list_empty(&sim.subnet->faults.timed));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char text[4096];
	struct scenario scenario = { .name = "input" };

	snprintf(text, sizeof(text), "%.*s", (int)size, size ? (const char *)data : "");
	read_scenario(&scenario, text);
	sim_start(&sim, "fat-tree:2,4", false);
	rehearse_all(&scenario);
	play_all(&scenario);
	sim_stop(&sim);
	scenario_free(&scenario);
	return 0;
}
