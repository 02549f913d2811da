/* The fabric watcher on soft subnets, in simulated time, with the SA's Reports or without. */
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "gsad/formats/snapshot.h"
#include "gsad/io/json.h"
#include "gsad/sa_client/subscription.h"
#include "gsad/watch/watch.h"
#include "support/sim_discover.h"
#include "support/test.h"

#define DAY (24 * 3600 * SECOND)
#define EPOCH (20000 * DAY)
#define SLICES 50 /* of a second, in which MADs are counted */

static struct sim sim;
static struct loop loop;
static struct config_fabric config;
static struct watch *watch;
static struct node_port *local;
static struct sa_client client;
static struct sa_subscription subscription;
static char directory[32];

static struct {
	unsigned int changes, away, opened, closed, bounces;
	uint64_t changed_at;
	uint64_t mads, not_gets, recent[SLICES], slice, most_in_a_second;
} seen;

static void count_mad(struct port_tap *tap UNUSED, const struct port *port UNUSED,
		      const struct mad *mad, enum tap_point point, const char *why UNUSED)
{
	uint64_t sum = 0;

	if (point != TAP_SENT || mad->local != local || method_is_response(mad->header->method) ||
	    mad->header->mgmt_class == UMAD_CLASS_SUBN_ADM)
		return;
	while (seen.slice < sim.now / (SECOND / SLICES))
		seen.recent[++seen.slice % SLICES] = 0;
	seen.recent[seen.slice % SLICES]++;
	for (size_t i = 0; i < SLICES; i++)
		sum += seen.recent[i];
	seen.most_in_a_second = MAX(seen.most_in_a_second, sum);
	seen.not_gets += mad->header->method != UMAD_METHOD_GET;
	seen.mads++;
}

static void changed(struct watch_listener *listener UNUSED, const struct fabric *before UNUSED,
		    const struct fabric *after UNUSED, bool away)
{
	seen.changes++;
	seen.away += away;
	seen.changed_at = sim.now;
}

static void found(struct watch_listener *listener UNUSED, const json_t *finding UNUSED, bool opened)
{
	seen.opened += opened;
	seen.closed += !opened;
}

static void bounced(struct watch_listener *listener UNUSED, const struct fabric_port *port UNUSED,
		    uint64_t times)
{
	seen.bounces += (unsigned int)times;
}

static struct port_tap tap = { .see = count_mad };
static struct watch_listener listener = { .changed = changed,
					  .finding = found,
					  .bounced = bounced };

static uint64_t date(const struct timers *timers UNUSED)
{
	return EPOCH + sim.now;
}

/* The child takes no simulated time. */
static void pass(uint64_t duration)
{
	uint64_t end = sim.now + duration;

	do {
		sim_advance(&sim, MIN(MAX(timers_next(&sim.timers), sim.now), end) - sim.now);
		while (watch && watch_is_checking(watch))
			event_base_loop(loop.base, EVLOOP_ONCE);
	} while (sim.now < end);
}

static void hear(struct sa_registration *registration UNUSED, const uint8_t *notice)
{
	if (watch)
		watch_hear(watch, notice);
}

static void start_watcher(void)
{
	static const struct name_map no_names;
	const struct watch_options options = { &config,	    directory, &no_names,
					       &sim.timers, &loop,     date };
	struct error error;

	assert_int_equal(watch_create(&watch, &options, &error), 0);
	list_append(&watch->listeners, &listener.link);
	watch_attach(watch, &sim.subnet->port, local);
	while (!watch->stats.sweeps || !watch->stats.rounds)
		pass(SECOND);
}

static void stop_watcher(void)
{
	watch_destroy(watch);
	watch = NULL;
}

/* h0 has the manager. */
static void start(const char *shape, bool reports)
{
	sim_start(&sim, shape, false);
	local = sim_port(&sim, "h1:1");
	list_append(&sim.core.taps, &tap.link);
	sa_client_init(&client, &sim.subnet->port, local);
	subscription = (struct sa_subscription){ .registration.report = hear };
	if (reports)
		assert_int_equal(sa_subscription_set(&subscription, &client, INFORM_ANY), 0);
	start_watcher();
}

static int set_up(void **state UNUSED)
{
	struct error error;

	config = (struct config_fabric){ .interval = 30 * SECOND,
					 .sweep_interval = 3600 * SECOND,
					 .budget = 10000 };
	memset(&seen, 0, sizeof(seen));
	snprintf(directory, sizeof(directory), "/tmp/gsad-watch-XXXXXX");
	return !mkdtemp(directory) || loop_init(&loop, &error);
}

static size_t files(const char *pattern, bool remove)
{
	char path[PATH_MAX];
	glob_t matches = { 0 };
	size_t count;

	snprintf(path, sizeof(path), "%s/%s", directory, pattern);
	count = glob(path, 0, NULL, &matches) ? 0 : matches.gl_pathc;
	for (size_t i = 0; remove && i < count; i++)
		unlink(matches.gl_pathv[i]);
	globfree(&matches);
	return count;
}

static int tear_down(void **state UNUSED)
{
	stop_watcher();
	sa_client_close(&client);
	list_remove(&tap.link);
	sim_stop(&sim);
	loop_destroy(&loop);
	files("*", true);
	return rmdir(directory);
}

static const struct fabric_port *port_named(const char *name)
{
	struct fabric_node *node;
	struct fabric_port *port;
	struct error error;

	assert_int_equal(fabric_find(&watch->fabric, name, &node, &port, &error), 0);
	assert_non_null(port);
	return port;
}

static const struct watch_port *counted(const char *name)
{
	const struct watch_port *port = watch_port(watch, port_named(name));

	assert_non_null(port);
	return port;
}

static const json_t *finding(size_t index)
{
	return json_array_get(json_object_get(watch->report, "findings"), index);
}

static void expect_findings(size_t count, const char *in_first)
{
	if (json_array_size(json_object_get(watch->report, "findings")) != count ||
	    !strstr(json_string_at(finding(0), "text"), in_first))
		fail_msg("%s", json_dumps(watch->report, JSON_INDENT(1)));
}

static char *links_of(const struct fabric *fabric)
{
	struct fabric copy = { 0 };
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_int_equal(fabric_copy(&copy, fabric), 0);
	fabric_for_each_node(node, &copy) {
		node->have &= (uint16_t)~PART_FIRMWARE;
		node->firmware = (struct firmware_version){ 0 };
		fabric_for_all_ports(port, node)
			if (port->info)
				port_info_set_local_port(port->info, 0);
	}
	copy.have &= (uint16_t)~PART_FIRMWARE;
	for (uint32_t i = 0; i < copy.manager_count; i++)
		copy.managers[i].activity = 0;
	snapshot_write(out, &copy);
	fclose(out);
	fabric_free(&copy);
	return text;
}

static void expect_as_discovered(void)
{
	const struct discovery_request request =
		sim_discovery(&sim.subnet->port, local, PART_MANAGERS);
	char *watched = links_of(&watch->fabric), *discovered;
	struct fabric fresh = { 0 };
	size_t at = 0;

	assert_int_equal(sim_discover(&sim, &fresh, &request), 0);
	discovered = links_of(&fresh);
	while (watched[at] && watched[at] == discovered[at])
		at++;
	if (watched[at] != discovered[at])
		fail_msg("watched:\n%.500s\ndiscovered:\n%.500s", watched + at - MIN(at, 300),
			 discovered + at - MIN(at, 300));
	free(watched);
	free(discovered);
	fabric_free(&fresh);
}

static void accepted(struct watch_waiter *waiter UNUSED, const struct error *error)
{
	assert_null(error);
}

static void accept_state(void)
{
	struct watch_waiter waiter = { .accepts = true, .done = accepted };

	watch_wait(watch, &waiter);
	pass(SECOND);
	assert_true(list_empty(&waiter.link));
}

TEST(a_sound_fabric_is_read_evenly_and_never_again_discovered)
{
	uint64_t mads;

	start("fat-tree:3,8", true);
	expect_findings(0, "");
	expect_as_discovered();
	mads = seen.mads;
	seen.most_in_a_second = 0;
	memset(seen.recent, 0, sizeof(seen.recent));
	pass(config.interval);
	assert_in_range(seen.most_in_a_second, 1, (seen.mads - mads) / 30 * 3 / 2);
	fabric_for_each_link(port, &watch->fabric)
		assert_in_range(date(NULL) - watch_port(watch, port)->read_at, 0,
				config.interval + SECOND);
	assert_int_equal(watch->stats.rereads + seen.changes + seen.not_gets, 0);
}

TEST(the_budget_bounds_discovery_counters_and_repeats)
{
	config.budget = 200;
	config.interval = SECOND;
	start("fat-tree:2,8", true);
	for (int host = 8; host < 24; host++)
		sim_fault(&sim, "node mute h%d", host);
	sim_fault(&sim, "link down leaf7:5");
	pass(60 * SECOND);
	assert_in_range(seen.most_in_a_second, 150, 200);
	expect_findings(17, "");
}

TEST(a_cut_link_is_known_at_once_and_stays_a_finding_until_it_returns)
{
	char since[64];
	uint64_t cut_at;

	start("fat-tree:3,8", true);
	cut_at = sim.now;
	sim_fault(&sim, "link down leaf0:5");
	pass(2 * SECOND);
	assert_int_equal(seen.changes, 1);
	assert_in_range(seen.changed_at - cut_at, 0, 200 * MILLISECOND);
	assert_in_range(watch->stats.rereads, 2, 4);
	expect_findings(1, "is down");
	snprintf(since, sizeof(since), "%s", json_string_at(finding(0), "since"));

	pass(2 * COUNTER_WINDOW);
	expect_findings(1, "is down");
	assert_string_equal(json_string_at(finding(0), "since"), since);
	sim_fault(&sim, "link up leaf0:5");
	pass(2 * config.interval);
	expect_findings(0, "");
	assert_int_equal(seen.opened, 1);
	assert_int_equal(seen.closed, 1);
	assert_int_equal(seen.bounces, 0);
}

TEST(without_reports_the_counters_point_at_changes)
{
	start("fat-tree:2,8", false);
	sim_fault(&sim, "link down leaf3:6");
	sim_fault(&sim, "link down h20:1");
	pass(SECOND);
	sim_fault(&sim, "link up h20:1");
	pass(2 * config.interval);
	expect_findings(1, "leaf3:6");
	assert_int_equal(seen.bounces, 1);
	sim_fault(&sim, "link up leaf3:6");
	pass(2 * config.interval);
	expect_findings(0, "");
}

TEST(a_link_that_returned_before_reports_began_is_found)
{
	start("fat-tree:2,4", false);
	sim_fault(&sim, "link down h5:1");
	pass(2 * config.interval);
	expect_findings(1, "h5");
	sim_fault(&sim, "link up h5:1");
	watch_catch_up(watch);
	pass(2 * SECOND);
	expect_as_discovered();
}

static void change_links_in_place(bool reports)
{
	start("fat-tree:2,4", reports);
	sim_fault(&sim, "link rate leaf1:3 1xHDR");
	sim_fault(&sim, "node replace h3");
	sim_fault(&sim, "node replace spine1");
	pass(3 * config.interval);
	expect_as_discovered();
	assert_int_equal(seen.bounces, 0);
	sim_fault(&sim, "link down leaf1:3");
	sim_fault(&sim, "link up leaf1:3");
	pass(2 * config.interval);
	assert_int_equal(seen.bounces, 1);
}

TEST(a_new_rate_or_part_is_no_bounce)
{
	change_links_in_place(true);
}

TEST(nor_is_it_when_the_counters_show_it_first)
{
	change_links_in_place(false);
}

TEST(errors_count_from_the_first_seconds)
{
	start("fat-tree:2,4", true);
	fabric_for_each_link(port, &watch->fabric)
		assert_non_null(watch_port(watch, port));
	assert_in_range(watch->stats.round_time, 0, SECOND);
}

TEST(a_switch_that_dies_or_hangs_is_one_change)
{
	static const char *const faults[][2] = { { "node down leaf3", "node up leaf3" },
						 { "node mute spine0", "node unmute spine0" } };

	start("fat-tree:2,8", true);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		seen.changes = 0;
		sim_fault(&sim, "%s", faults[i][0]);
		pass(2 * config.interval);
		assert_int_equal(seen.changes, 1);
		expect_findings(1, strrchr(faults[i][0], ' ') + 1);
		sim_fault(&sim, "%s", faults[i][1]);
		pass(2 * config.interval);
		expect_findings(0, "");
	}
}

TEST(dead_nodes_delay_no_other)
{
	config.interval = 2 * SECOND;
	start("fat-tree:3,8", true);
	for (int host = 32; host < 96; host++)
		sim_fault(&sim, "node mute h%d", host);
	for (int host = 100; host < 110; host++) {
		uint32_t nodes;

		pass(host == 100 ? 5 * SECOND : 170 * MILLISECOND);
		nodes = watch->fabric.node_count;
		sim_fault(&sim, "link down h%d:1", host);
		pass(2 * SECOND);
		assert_int_equal(watch->fabric.node_count, nodes - 1);
		assert_in_range(date(NULL) - counted("h127:1")->read_at, 0,
				config.interval * 11 / 10);
	}
}

TEST(totals_count_on_across_resets_and_restarts)
{
	static const unsigned int values[] = { 7, 2, 0, 5 }, totals[] = { 7, 9, 9, 14 };

	start("fat-tree:2,4", true);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		if (i % 2)
			stop_watcher();
		sim_fault(&sim, "counter set leaf1:3 SymbolErrorCounter %u", values[i]);
		if (i % 2)
			start_watcher();
		pass(config.interval + SECOND);
		assert_int_equal(counted("leaf1:3")->totals.values[COUNTER_SYMBOL_ERRORS],
				 totals[i]);
	}
	sim_fault(&sim, "counter ramp leaf1:3 PortXmitData 1000000000");
	pass(2 * config.interval + SECOND);
	assert_in_range(counted("leaf1:3")->totals.values[COUNTER_XMIT_DATA], UINT32_MAX * 2ULL,
			UINT64_MAX);
	assert_in_range(counted("leaf1:3")->rates.xmit_bytes, 3990000000, 4010000000);
}

TEST(errors_are_judged_as_rates)
{
	start("fat-tree:2,4", true);
	sim_fault(&sim, "counter add leaf1:3 SymbolErrorCounter 500");
	pass(2 * config.interval);
	expect_findings(1, "SymbolErrorCounter up by 500");
	stop_watcher();
	start_watcher();
	expect_findings(1, "SymbolErrorCounter up by 500");
	pass(COUNTER_WINDOW + config.interval);
	expect_findings(0, "");
	assert_int_equal(seen.opened, 1);
}

TEST(errors_that_go_on_stay_open_between_rare_readings)
{
	config.interval = 3600 * SECOND;
	config.sweep_interval = COUNTER_WINDOW;
	start("fat-tree:2,4", true);
	sim_fault(&sim, "counter ramp leaf1:3 SymbolErrorCounter 1");
	pass(3 * config.interval);
	assert_int_equal(seen.opened, 1);
	assert_int_equal(seen.closed, 0);
}

TEST(congestion_ends_with_the_next_reading)
{
	start("fat-tree:2,4", true);
	sim_fault(&sim, "counter ramp leaf1:1 PortXmitWait 100000000");
	pass(3 * config.interval);
	expect_findings(1, "PortXmitWait rising by 1.0e+08 a second");
	sim_fault(&sim, "counter ramp leaf1:1 PortXmitWait 0");
	pass(3 * config.interval);
	expect_findings(0, "");
}

TEST(what_is_accepted_stays_so_until_it_grows_worse)
{
	start("fat-tree:2,8", true);
	sim_fault(&sim, "link down leaf2:5");
	sim_fault(&sim, "link rate h9:1 1xSDR");
	pass(config.interval);
	expect_findings(2, "");
	accept_state();
	expect_findings(0, "");
	assert_int_equal(files("before-*.snap.gz", false), 1);
	stop_watcher();
	start_watcher();
	expect_findings(0, "");

	sim_fault(&sim, "link up leaf2:5");
	pass(config.interval);
	sim_fault(&sim, "link down leaf2:5");
	pass(2 * COUNTER_WINDOW);
	expect_findings(1, "leaf2:5");
	for (int i = 0; i < 8; i++)
		accept_state();
	assert_int_equal(files("before-*.snap.gz", false), 7);
}

TEST(a_loss_stays_accepted_when_its_counter_is_read)
{
	start("fat-tree:2,8", true);
	sim_fault(&sim, "link down leaf2:5");
	pass(SECOND);
	expect_findings(1, "leaf2:5");
	assert_int_equal(counted("leaf2:5")->totals.values[COUNTER_LINK_DOWNED], 0);
	accept_state();
	pass(2 * config.interval);
	assert_int_equal(counted("leaf2:5")->totals.values[COUNTER_LINK_DOWNED], 1);
	expect_findings(0, "");
}

TEST(a_restart_keeps_since_and_tells_what_changed_meanwhile)
{
	char since[64];

	start("fat-tree:2,8", true);
	sim_fault(&sim, "node down leaf5");
	pass(config.interval);
	snprintf(since, sizeof(since), "%s", json_string_at(finding(0), "since"));
	stop_watcher();
	sim_fault(&sim, "link down leaf2:5");
	pass(3600 * SECOND);
	start_watcher();
	expect_findings(2, "leaf5");
	assert_string_equal(json_string_at(finding(0), "since"), since);
	assert_true(strcmp(json_string_at(finding(1), "since"), since) > 0);
	assert_int_equal(seen.away, 1);
	assert_int_equal(seen.opened, 2);
}

TEST(a_damaged_file_of_counters_gives_no_impossible_rate)
{
	struct watch_port *mapped;

	start("fat-tree:2,4", true);
	mapped = (struct watch_port *)watch_port(watch, port_named("leaf1:3"));
	memset(&mapped->seen_down, 0xff, sizeof(*mapped) - offsetof(struct watch_port, seen_down));
	stop_watcher();
	start_watcher();
	assert_true(watch_port(watch, port_named("leaf1:3"))->rates.xmit_bytes >= 0);
}

TEST(the_last_days_are_kept)
{
	struct fabric saved;
	char path[PATH_MAX];
	struct error error;

	config.interval = config.sweep_interval = DAY / 2;
	start("fat-tree:2,4", true);
	sim_fault(&sim, "counter set leaf1:3 SymbolErrorCounter 5");
	pass(9 * DAY + 3600 * SECOND);
	assert_int_equal(files("day-*.snap.gz", false), 7);
	snprintf(path, sizeof(path), "%s/day-2024-10-13.snap.gz", directory);
	assert_int_equal(fabric_load(&saved, path, NULL, &error), 0);
	assert_int_equal(~saved.have & (PART_LFT | PART_COUNTERS), 0);
	assert_int_equal(saved.nodes[port_named("leaf1:3")->node]
				 .ports[3]
				 .counters->values[COUNTER_SYMBOL_ERRORS],
			 5);
	fabric_free(&saved);
}

static unsigned int below(unsigned int limit)
{
	return (unsigned int)random_below(&sim.core.random, limit);
}

/* h0, h1 and their leaf are spared, and a link is raised only between nodes that have power. */
static void random_fault(void)
{
	static const char *const of_nodes[] = { "mute", "unmute", "reboot" };
	static const char *const kinds[] = { "leaf", "spine", "h" };
	static const char *const states[] = { "down", "up" };

	switch (below(4)) {
	case 0:
		sim_fault(&sim, "node %s %s%u", of_nodes[below(3)], kinds[below(3)], 2 + below(2));
		break;
	case 1:
		sim_fault(&sim, "node %s leaf%u", states[below(2)], 6 + below(2));
		break;
	case 2:
		sim_fault(&sim, "link %s leaf%u:%u", states[below(2)], below(6), 3 + below(6));
		break;
	default:
		sim_fault(&sim, "link rate leaf%u:%u 1xEDR", below(6), 3 + below(6));
	}
}

TEST(after_any_faults_the_record_equals_a_fresh_discovery_without_a_sweep)
{
	config.sweep_interval = DAY;
	start("fat-tree:2,8", true);
	for (int round = 0; round < 20; round++) {
		for (int i = 0; i < 4; i++) {
			random_fault();
			pass(random_below(&sim.core.random, 300 * MILLISECOND));
		}
		pass(config.interval * 3 / 2);
		expect_as_discovered();
	}
}

#define WATCH_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WATCH_TEST(a_sound_fabric_is_read_evenly_and_never_again_discovered),
		WATCH_TEST(the_budget_bounds_discovery_counters_and_repeats),
		WATCH_TEST(a_cut_link_is_known_at_once_and_stays_a_finding_until_it_returns),
		WATCH_TEST(without_reports_the_counters_point_at_changes),
		WATCH_TEST(a_link_that_returned_before_reports_began_is_found),
		WATCH_TEST(a_new_rate_or_part_is_no_bounce),
		WATCH_TEST(nor_is_it_when_the_counters_show_it_first),
		WATCH_TEST(errors_count_from_the_first_seconds),
		WATCH_TEST(a_switch_that_dies_or_hangs_is_one_change),
		WATCH_TEST(dead_nodes_delay_no_other),
		WATCH_TEST(totals_count_on_across_resets_and_restarts),
		WATCH_TEST(errors_are_judged_as_rates),
		WATCH_TEST(errors_that_go_on_stay_open_between_rare_readings),
		WATCH_TEST(congestion_ends_with_the_next_reading),
		WATCH_TEST(what_is_accepted_stays_so_until_it_grows_worse),
		WATCH_TEST(a_loss_stays_accepted_when_its_counter_is_read),
		WATCH_TEST(a_restart_keeps_since_and_tells_what_changed_meanwhile),
		WATCH_TEST(a_damaged_file_of_counters_gives_no_impossible_rate),
		WATCH_TEST(the_last_days_are_kept),
		WATCH_TEST(after_any_faults_the_record_equals_a_fresh_discovery_without_a_sweep),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
