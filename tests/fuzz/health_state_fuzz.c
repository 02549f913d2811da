/* Health's state file: it is refused whole, or can be judged, and is then written as it reads. */
#include "fuzz/message.h"
#include "gsad/health/state.h"

static const struct health_clock moment = { 100 * SECOND, 1900000000 * SECOND, "boot" };

static uint64_t read_clock(const struct timers *timers UNUSED)
{
	return moment.now;
}

/* Takes @state, and gives it back as it would be saved. */
static json_t *reload(json_t *state)
{
	static struct config config;
	struct timers timers = { .clock = read_clock };
	struct core core = { .timers = &timers };
	struct node_health node = { .core = &core, .config = &config };
	json_t *saved = NULL;
	struct error error;

	if (!config.health.interval)
		config_init(&config);
	node_health_start(&node);
	if (health_state_take(&node, state, &moment, &error)) {
		require_clean(error.text);
		require(list_empty(&node.monitors));
	} else {
		node_health_tidy(&node);
		json_decref(node_health_json(&node, false));
		saved = health_state_json(&node, &moment);
	}
	node_health_stop(&node);
	json_decref(state);
	return saved;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	json_t *first = reload(json_loadb((const char *)data, size, 0, NULL));
	json_t *second = reload(json_incref(first));

	require(!first || fuzz_starved || json_equal(first, second));
	json_decref(first);
	json_decref(second);
	return 0;
}
