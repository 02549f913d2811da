/* The events that faults of a soft subnet make, on simulated time. */
#include <stdlib.h>
#include <sys/stat.h>
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>
#include <unistd.h>

#include "gsad/io/log.h"
#include "gsad/watch/damper.h"
#include "gsad/watch/event.h"
#include "gsad/watch/history.h"
#include "support/sim_discover.h"
#include "support/test.h"

#define PARTS (PART_NODE_INFO | PART_DESCRIPTION | PART_PORT_INFO | PART_MANAGERS)
#define MINUTE (60 * SECOND)

static struct sim sim;
static struct config_fabric config;
static struct fabric baseline;
static struct watch watch = { .config = &config, .baseline = &baseline };
static struct history *history;

static uint64_t read_wall_clock(void)
{
	return 1900000000 * SECOND + sim.now;
}

static struct watch_listener *listener(void)
{
	return list_first(&watch.listeners, struct watch_listener, link);
}

static int set_up(void **state UNUSED)
{
	log_set_priority(LOG_ERR);
	sim_start(&sim, "fat-tree:2,6", false);
	config.interval = 30 * SECOND;
	list_init(&watch.listeners);
	sim_record(&sim, &watch.fabric, PARTS);
	history = history_start(&watch, &sim.timers, read_wall_clock);
	return !history;
}

static int tear_down(void **state UNUSED)
{
	history_stop(history);
	fabric_free(&watch.fabric);
	fabric_free(&baseline);
	sim_stop(&sim);
	return 0;
}

static void look(void)
{
	struct fabric before = watch.fabric;

	sim_advance(&sim, SECOND);
	watch.fabric = (struct fabric){ 0 };
	sim_record(&sim, &watch.fabric, PARTS);
	listener()->changed(listener(), &before, &watch.fabric, false);
	fabric_free(&before);
}

static void after(const char *fault)
{
	sim_fault(&sim, "%s", fault);
	look();
}

static void bounce(const char *node_name, unsigned int first, unsigned int last)
{
	struct fabric_node *node;
	struct fabric_port *port;
	struct error error;

	assert_int_equal(fabric_find(&watch.fabric, node_name, &node, &port, &error), 0);
	for (unsigned int number = first; number <= last; number++)
		listener()->bounced(listener(), &node->ports[number], 1);
}

static void tell_finding(const char *key, const char *node, bool opened)
{
	json_t *finding = json_pack("{s:s, s:s, s:[s]}", "key", key, "text", key, "nodes", node);

	listener()->finding(listener(), finding, opened);
	json_decref(finding);
}

static json_t *listed(void)
{
	json_t *events = json_array(), *held = history_unwritten(history), *event;
	struct event_reader reader;

	assert_int_equal(event_reader_open(&reader, history_file(history)), 0);
	while ((event = event_reader_next(&reader)))
		json_array_append_new(events, event);
	event_reader_close(&reader);
	json_array_extend(events, held);
	json_decref(held);
	return events_fold(events);
}

/* The whole history, with a line for each event. */
static void expect(const char *lines)
{
	json_t *events = listed(), *event;
	char text[4096] = "";
	size_t index;

	json_array_foreach(events, index, event)
		snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s %s\n",
			 json_string_at(event, "event"), json_string_at(event, "text"));
	json_decref(events);
	assert_string_equal(text, lines);
}

TEST(links_go_and_come_and_change_their_rate)
{
	after("link down leaf1:4");
	after("link up leaf1:4");
	after("link down h4:1");
	after("link up h4:1");
	after("link rate h4:1 1xSDR");
	expect("link-down leaf1:4 - spine0:2\n"
	       "link-up leaf1:4 - spine0:2\n"
	       "link-down h4:1 - leaf1:2: the node is gone\n"
	       "link-up h4:1 - leaf1:2, at 4xHDR\n"
	       "link-rate h4:1 - leaf1:2: 4xHDR is now 1xSDR\n");
}

TEST(a_host_is_known_again_in_another_place)
{
	after("link remove h4:1");
	after("link remove h7:1");
	after("link add h4:1 leaf2:2");
	expect("link-down h4:1 - leaf1:2: the node is gone\n"
	       "link-down h7:1 - leaf2:2: the node is gone\n"
	       "node-moved h4:1 - leaf2:2: the node is back in another place\n");
}

TEST(a_host_that_was_never_seen_is_new)
{
	after("link down h4:1");
	history_stop(history);
	history = history_start(&watch, &sim.timers, read_wall_clock);
	after("link up h4:1");
	expect("node-new h4:1 - leaf1:2, at 4xHDR\n");
}

TEST(a_host_that_went_with_its_switch_is_known_after_a_restart)
{
	sim_record(&sim, &baseline, PARTS);
	after("node down leaf1");
	after("link down h4:1");
	history_stop(history);
	history = history_start(&watch, &sim.timers, read_wall_clock);
	after("node up leaf1");
	after("link up h4:1");
	expect("node-back switch leaf1, with 2 hosts\nlink-up h4:1 - leaf1:2, at 4xHDR\n");
}

TEST(a_reboot_does_not_hide_the_finding_of_a_later_fault)
{
	after("node down leaf1");
	after("node up leaf1");
	after("link down leaf1:4");
	tell_finding("cut", "leaf1", true);
	after("link up leaf1:4");
	tell_finding("cut", "leaf1", false);
	expect("switch-reboot switch leaf1, with 3 hosts, was away for 1 s\n"
	       "link-down leaf1:4 - spine0:2\n"
	       "finding-opened cut\n"
	       "link-up leaf1:4 - spine0:2\n"
	       "finding-closed cut\n");
}

TEST(a_reboot_is_one_event_however_its_links_return)
{
	after("node down leaf1");
	tell_finding("lost", "leaf1", true);
	tell_finding("elsewhere", "leaf2", true);
	expect("node-gone switch leaf1, with 3 hosts\n"
	       "finding-opened lost\n"
	       "finding-opened elsewhere\n");
	sim_advance(&sim, MINUTE);
	sim_fault(&sim, "node up leaf1");
	sim_fault(&sim, "link down h4:1");
	after("link down leaf1:5");
	after("link up h4:1");
	after("link up leaf1:5");
	tell_finding("lost", "leaf1", false);
	tell_finding("lasting", "leaf1", true);
	after("link down h4:1");
	after("link up h4:1");
	expect("finding-opened elsewhere\n"
	       "switch-reboot switch leaf1, with 2 hosts, was away for 61 s\n"
	       "finding-opened lasting\n"
	       "link-down h4:1 - leaf1:2: the node is gone\n"
	       "link-up h4:1 - leaf1:2, at 4xHDR\n");
}

TEST(a_reboot_between_two_looks_is_one_event)
{
	bounce("leaf1", 1, 1);
	sim_advance(&sim, 5 * SECOND);
	bounce("leaf1", 4, 6);
	bounce("leaf1", 2, 3);
	sim_advance(&sim, 5 * SECOND);
	expect("switch-reboot switch leaf1 lost its links for a moment\n");
}

TEST(hosts_that_reboot_together_do_not_blame_their_switch)
{
	bounce("leaf1", 1, 3);
	sim_advance(&sim, 5 * SECOND);
	expect("link-bounced h3:1 - leaf1:1 went down and came back\n"
	       "link-bounced h4:1 - leaf1:2 went down and came back\n"
	       "link-bounced h5:1 - leaf1:3 went down and came back\n");
}

TEST(a_long_absence_is_no_reboot)
{
	after("node down spine2");
	sim_advance(&sim, 60 * MINUTE);
	after("node up spine2");
	expect("node-gone switch spine2\nnode-back switch spine2\n");
}

TEST(nor_is_silence_or_losing_one_cable_after_another)
{
	after("node mute spine2");
	after("node unmute spine2");
	after("link down leaf1:4");
	after("link down leaf1:5");
	after("link down leaf1:6");
	after("link up leaf1:6");
	expect("node-gone switch spine2, does not answer\n"
	       "node-back switch spine2\n"
	       "link-down leaf1:4 - spine0:2\n"
	       "link-down leaf1:5 - spine1:2\n"
	       "node-gone switch leaf1, with 3 hosts\n"
	       "node-back switch leaf1, with 3 hosts\n");
}

TEST(the_watchers_own_link_takes_nothing_with_it)
{
	after("link down h0:1");
	sim_fault(&sim, "link down h4:1");
	after("link up h0:1");
	expect("link-down h0:1 - leaf0:1: this is gsad's own link, so it sees nothing more\n"
	       "link-up h0:1 - leaf0:1: this is gsad's own link\n"
	       "link-down h4:1 - leaf1:2: the node is gone\n");
}

TEST(a_flapping_link_leaves_room_and_ends_with_its_true_state)
{
	const unsigned int changes = 201;
	json_t *events, *event;
	long long told = 0;
	size_t index;

	for (unsigned int i = 0; i < changes; i++) {
		sim_advance(&sim, 17 * SECOND);
		after(i % 2 ? "link up leaf1:4" : "link down leaf1:4");
	}
	after("link down h7:1");
	for (int pass = 0; pass < 2; pass++, told = 0) {
		events = listed();
		assert_in_range(json_array_size(events), DAMPER_BURST + 3, DAMPER_BURST + 8);
		json_array_foreach(events, index, event)
			if (event_kind_of(event) != EVENT_FLAPPING)
				told += 1 + json_integer_at(event, "repeats");
		assert_int_equal(told, changes + 1);
		assert_int_equal(event_kind_of(json_array_get(events, DAMPER_BURST)),
				 EVENT_FLAPPING);
		assert_int_equal(event_kind_of(json_array_get(events, index - 2)),
				 EVENT_LINK_WENT_DOWN);
		json_decref(events);
		sim_advance(&sim, DAMPER_REFILL);
	}
	events = history_unwritten(history);
	assert_int_equal(json_array_size(events), 0);
	json_decref(events);
}

static char journal[1024];

/* In place of libsystemd's. */
int sd_journal_sendv(const struct iovec *iov, int n)
{
	for (int i = 0; i < n; i++)
		snprintf(journal + strlen(journal), sizeof(journal) - strlen(journal), "%.*s\n",
			 (int)iov[i].iov_len, (const char *)iov[i].iov_base);
	return 0;
}

TEST(the_journal_gets_fields)
{
	struct stat status;
	char stream[48];

	assert_int_equal(fstat(STDERR_FILENO, &status), 0);
	snprintf(stream, sizeof(stream), "%ju:%ju", (uintmax_t)status.st_dev,
		 (uintmax_t)status.st_ino);
	setenv("JOURNAL_STREAM", stream, 1);
	log_set_priority(LOG_INFO);
	strcpy(watch.fabric.nodes[fabric_origin(&watch.fabric)->peer].description, "leaf\n0");
	after("link down h1:1");
	unsetenv("JOURNAL_STREAM");
	assert_non_null(strstr(journal, "MESSAGE=link-down: h1:1 - leaf\\x0a0:2: the node is gone\n"
					"PRIORITY=4\nMESSAGE_ID=5c1f0b7e9a3d4e62b8a47d20c6e1f935\n"
					"GSAD_EVENT=link-down\nGSAD_TIME=2030-"));
	assert_non_null(strstr(journal, "\nGSAD_GUID=0x"));
	assert_non_null(strstr(journal, "\nGSAD_NODE=leaf\\x0a0\n"));
}

TEST(a_reboot_is_known_though_counters_are_seldom_read)
{
	config.interval = 10 * MINUTE;
	bounce("leaf1", 1, 4);
	sim_advance(&sim, 9 * MINUTE);
	bounce("leaf1", 5, 6);
	expect("switch-reboot switch leaf1 lost its links for a moment\n");
}

#define TEST_OF(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_OF(links_go_and_come_and_change_their_rate),
		TEST_OF(a_host_is_known_again_in_another_place),
		TEST_OF(a_host_that_was_never_seen_is_new),
		TEST_OF(a_host_that_went_with_its_switch_is_known_after_a_restart),
		TEST_OF(a_reboot_does_not_hide_the_finding_of_a_later_fault),
		TEST_OF(a_reboot_is_one_event_however_its_links_return),
		TEST_OF(a_reboot_between_two_looks_is_one_event),
		TEST_OF(a_reboot_is_known_though_counters_are_seldom_read),
		TEST_OF(the_journal_gets_fields),
		TEST_OF(hosts_that_reboot_together_do_not_blame_their_switch),
		TEST_OF(a_long_absence_is_no_reboot),
		TEST_OF(nor_is_silence_or_losing_one_cable_after_another),
		TEST_OF(the_watchers_own_link_takes_nothing_with_it),
		TEST_OF(a_flapping_link_leaves_room_and_ends_with_its_true_state),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
