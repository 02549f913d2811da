/* Discovery of soft subnets, snapshots of them, and their replay. */
#include <stdlib.h>

#include "gsad/formats/load.h"
#include "gsad/formats/snapshot.h"
#include "gsad/node/counters.h"
#include "gsad/node/link.h"
#include "gsad/node/switch.h"
#include "gsad/node/tables.h"
#include "support/scratch.h"
#include "support/sim_discover.h"
#include "support/test.h"

static struct sim sim;
static struct fabric fabric;

static int tear_down(void **state UNUSED)
{
	fabric_free(&fabric);
	sim_stop(&sim);
	return 0;
}

static struct node *soft(const char *name)
{
	struct error error;
	struct node *node;

	assert_int_equal(node_set_find_node(&sim.subnet->nodes, name, &node, &error), 0);
	return node;
}

static struct fabric_port *recorded(const char *name)
{
	struct fabric_node *node;
	struct fabric_port *port;
	struct error error;

	assert_int_equal(fabric_find(&fabric, name, &node, &port, &error), 0);
	assert_non_null(port);
	return port;
}

static char *snapshot_of(const struct fabric *record)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_non_null(out);
	snapshot_write(out, record);
	fclose(out);
	return text;
}

/* Looking at a fabric takes time and packets. */
static void forget_the_walk(struct fabric *record)
{
	record->taken_at = 0;
	for (uint32_t i = 0; i < record->manager_count; i++)
		record->managers[i].activity = 0;
	fabric_for_each_node(node, record) {
		fabric_for_all_ports(port, node) {
			if (port->info)
				port_info_set_local_port(port->info, 0);
			for (enum counter i = 0; port->counters && i < MAIN_COUNTERS; i++)
				if (counter_table[i].cause == CAUSE_NONE &&
				    i < COUNTER_FEC_CORRECTED)
					port->counters->values[i] = 0;
		}
	}
}

static void expect_same_lines(const char *actual, const char *expected)
{
	size_t same = 0;

	while (actual[same] && actual[same] == expected[same])
		same++;
	if (actual[same] == expected[same])
		return;
	while (same && actual[same - 1] != '\n')
		same--;
	fail_msg("got\n%.400s\nin place of\n%.400s", actual + same, expected + same);
}

/* The record survives a snapshot, and a subnet that is built of it gives the same record. */
static void expect_a_faithful_replay(void)
{
	char *first = snapshot_of(&fabric), *second;
	const char *path = scratch_text(first);
	struct error error;

	fabric_free(&fabric);
	if (fabric_load(&fabric, path, NULL, &error))
		fail_msg("%s", error.text);
	second = snapshot_of(&fabric);
	expect_same_lines(second, first);
	free(first);
	free(second);

	forget_the_walk(&fabric);
	first = snapshot_of(&fabric);
	tear_down(NULL);
	sim_start(&sim, path, false);
	sim_record(&sim, &fabric, PARTS_ALL);
	forget_the_walk(&fabric);
	second = snapshot_of(&fabric);
	expect_same_lines(second, first);
	free(first);
	free(second);
}

static void give_guid(struct node *twin, const struct node *original)
{
	twin->guid = original->guid;
	node_for_each_end_port(port, twin)
		port->guid = original->ports[port->number].guid;
}

/* Faults that the built-in SM reacts to. */
static void break_links(void)
{
	sim_fault(&sim, "link rate h1:1 1xFDR10");
	sim_fault(&sim, "link down leaf1:4");
	link_restart(sim_port(&sim, "leaf2:1"), PHYSICAL_DISABLED);
	sim_advance(&sim, SECOND);
}

static void break_tables(void)
{
	static const uint8_t turn[SL2VL_SIZE] = { 0x10, 0x32 },
			     pkeys[SMP_DATA_SIZE] = { 0x80, 0x07 };
	struct node_port *port = sim_port(&sim, "spine0:2");

	assert_int_equal(switch_set_route(soft("spine1"), 2, 4), 0);
	assert_int_equal(switch_set_multicast(soft("leaf3"), 0xc045, 3, true), 0);
	assert_int_equal(port_prepare_tables(port), 0);
	port_write_sl2vl(port, 1, turn);
	port_write_sl2vl(port, 4, turn);
	port = sim_port(&sim, "h3:1");
	assert_int_equal(port_prepare_tables(port), 0);
	port_write_pkeys(port, 2, pkeys);
}

static void break_nodes(void)
{
	sim_fault(&sim, "node mute h5");
	give_guid(soft("h7"), soft("h2"));
	port_info_set_lid(sim_port(&sim, "h6:1")->info, 3);
	port_info_set_state(sim_port(&sim, "h2:1")->info, PORT_ARMED);
	port_info_set_neighbor_mtu(sim_port(&sim, "leaf0:3")->info, MTU_2048);
	counter_add(sim_port(&sim, "leaf1:4"), COUNTER_SYMBOL_ERRORS, 5000);
	counter_add(sim_port(&sim, "leaf0:3"), COUNTER_FEC_UNCORRECTED, 9);
	counter_add(sim_port(&sim, "leaf3:1"), COUNTER_RCV_ERRORS, 100000);
	soft("leaf3")->narrow_errors = true;
	soft("leaf0")->firmware = (struct firmware_version){ 27, 2010, 6102 };
	sim_port(&sim, "h3:1")->replayed_sm = (struct replayed_sm){ true, false, SM_STANDBY, 3 };
	port_info_set_capabilities(sim_port(&sim, "h3:1")->info,
				   port_info_capabilities(sim_port(&sim, "h3:1")->info) |
					   CAP_IS_SM);
}

TEST(every_part_and_fault_is_read_and_replayed)
{
	sim_start(&sim, "fat-tree:2,4", false);
	break_links();
	break_tables();
	break_nodes();
	sim_record(&sim, &fabric, PARTS_ALL);
	expect_a_faithful_replay();

	assert_int_equal(PARTS_ALL & ~fabric.have & ~(PART_MEMBERS | PART_PATHS), 0);
	assert_int_equal(fabric.node_count, 12);
	assert_true(recorded("leaf2:2")->silent);
	assert_int_equal(recorded("leaf2:1")->physical_state, PHYSICAL_DISABLED);
	assert_int_equal(recorded("h1:1")->rate.speed, SPEED_FDR10);
	assert_int_equal(recorded("h3:1")->pkeys[64], 0x8007);
	assert_int_equal(fabric_port_vl(recorded("spine0:2"), 4, 0), 1);
	assert_int_equal(fabric_port_vl(recorded("spine0:2"), 3, 0), 0);
	assert_int_equal(recorded("leaf1:4")->counters->values[COUNTER_SYMBOL_ERRORS], 5000);
	assert_int_equal(recorded("leaf0:3")->counters->values[COUNTER_FEC_UNCORRECTED], 9);
	assert_int_equal(recorded("leaf3:1")->counters->saturated, BIT(COUNTER_RCV_ERRORS));
	assert_int_equal(fabric_route(fabric_node_of(&fabric, recorded("spine1:1")), 2), 4);
	assert_true(fabric_multicasts(fabric_node_of(&fabric, recorded("leaf3:1")), 0xc045, 3));
	assert_int_equal(fabric_node_of(&fabric, recorded("leaf0:1"))->firmware.minor, 2010);
	assert_int_equal(fabric.manager_count, 2);
	assert_int_equal(fabric.managers[1].state, SM_STANDBY);
}

TEST(every_shape_is_replayed_warm_and_cold)
{
	static const char *const shapes[] = { "fat-tree:1,2,SDR", "fat-tree:3,4,4xXDR",
					      "fat-tree:2,18,QDR", "torus:3,2,1,2xHDR",
					      "tofu:1,1,1" };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(shapes); i++) {
		sim_start(&sim, shapes[i / 2], i % 2);
		sim_record(&sim, &fabric, PARTS_ALL);
		assert_int_equal(fabric.node_count, sim.subnet->nodes.count);
		assert_int_equal(fabric.manager_count, !(i % 2));
		expect_a_faithful_replay();
		tear_down(NULL);
	}
}

static void expect_the_true_links(void)
{
	assert_int_equal(fabric.node_count, sim.subnet->nodes.count);
	fabric_for_each_node(node, &fabric) {
		const struct node *real = soft(node->description);

		fabric_for_each_port(port, node) {
			const struct node_port *peer = real->ports[port->number].peer;

			assert_int_equal(port->peer_port, peer ? peer->number : 0);
			if (peer)
				assert_string_equal(fabric.nodes[port->peer].description,
						    peer->node->description);
		}
	}
}

TEST(any_two_nodes_with_one_guid_are_told_apart)
{
	struct random random = { 1 };

	for (int round = 0; round < 100; round++) {
		struct node *a, *b;

		sim_start(&sim, round % 2 ? "fat-tree:3,4" : "torus:3,3,2", true);
		a = sim.subnet->nodes.all[random_below(&random, sim.subnet->nodes.count)];
		do
			b = sim.subnet->nodes.all[random_below(&random, sim.subnet->nodes.count)];
		while (b == a || b->type != a->type);
		give_guid(b, a);
		sim_record(&sim, &fabric, 0);
		expect_the_true_links();
		assert_int_equal(fabric.gap_count, 0);
		tear_down(NULL);
	}
}

TEST(a_lossy_link_makes_no_twins)
{
	for (uint64_t seed = 0; seed < 20; seed++) {
		sim.seed = seed;
		sim_start(&sim, "fat-tree:3,4", true);
		sim_fault(&sim, "link loss spine0:3 40%%");
		sim_record(&sim, &fabric, 0);
		fabric_for_each_node(node, &fabric)
			assert_ptr_equal(fabric_node_by_guid(&fabric, node->guid), node);
		tear_down(NULL);
	}
}

static uint64_t smps_sent(void)
{
	return sim.subnet->port.stats.sent[UMAD_CLASS_SUBN_DIRECTED_ROUTE];
}

TEST(a_budget_is_kept_and_leaves_no_half_table)
{
	struct discovery_request request;
	uint64_t walk, before;

	sim_start(&sim, "fat-tree:2,16", false);
	before = smps_sent();
	sim_record(&sim, &fabric, 0);
	walk = (smps_sent() - before) / 2; /* answers are counted too */
	fabric_free(&fabric);

	request = sim_discovery(&sim.subnet->port, sim.subnet->origin, PART_LFT);
	request.budget = walk + 4; /* a table has three blocks */
	before = smps_sent();
	assert_int_equal(sim_discover(&sim, &fabric, &request), 0);
	assert_int_equal((smps_sent() - before) / 2, request.budget);
	assert_int_equal(fabric.gap_count, 23);
	for (uint32_t i = 0; i < fabric.gap_count; i++) {
		assert_int_equal(fabric.gaps[i].reason, GAP_OVER_BUDGET);
		assert_false(fabric.nodes[fabric.gaps[i].node].have & PART_LFT);
	}
}

TEST(a_shallow_send_queue_only_slows_it)
{
	struct discovery_request request;

	sim_start(&sim, "fat-tree:2,4", true);
	sim.subnet->port.send_depth = 3;
	request = sim_discovery(&sim.subnet->port, sim.subnet->origin, 0);
	request.smp_window = 64;
	assert_int_equal(sim_discover(&sim, &fabric, &request), 0);
	expect_the_true_links();
}

TEST(a_cancelled_discovery_leaves_nothing_behind)
{
	struct discovery_request request;
	struct discovery *discovery;

	sim_start(&sim, "fat-tree:2,4", false);
	sim_fault(&sim, "node mute h3");
	request = sim_discovery(&sim.subnet->port, sim.subnet->origin, PARTS_ALL);
	request.done = NULL;
	discovery = discovery_start(&fabric, &request);
	assert_non_null(discovery);
	sim_advance(&sim, 100 * MILLISECOND);
	assert_int_equal(discovery_progress(discovery).overdue, 1);
	discovery_stop(discovery);
	assert_int_equal(sim.subnet->port.sending, 0);
}

TEST(one_node_is_read_again_in_place)
{
	struct discovery_request request;
	uint32_t leaf;
	uint64_t before;

	sim_start(&sim, "fat-tree:2,8", false);
	sim_fault(&sim, "node mute h9");
	sim_record(&sim, &fabric, PARTS_ALL);
	leaf = recorded("leaf2:1")->node;
	soft("h9")->muted = false;
	sim_fault(&sim, "link down h10:1");
	sim_fault(&sim, "link rate leaf2:6 1xSDR");
	sim_advance(&sim, SECOND);

	request = sim_discovery(&sim.subnet->port, sim.subnet->origin, PART_COUNTERS);
	before = smps_sent();
	assert_int_equal(sim_reread(&sim, &fabric, leaf, &request), 0);
	assert_in_range((smps_sent() - before) / 2, 1, 32);
	assert_int_equal(recorded("leaf2:1")->node, leaf);
	assert_int_equal(fabric.gap_count, 0);
	assert_ptr_equal(fabric_peer(&fabric, recorded("leaf2:2")), recorded("h9:1"));
	assert_non_null(recorded("h9:1")->counters);
	assert_null(fabric_peer(&fabric, recorded("h10:1")));
	assert_int_equal(recorded("leaf2:3")->counters->values[COUNTER_LINK_DOWNED], 1);
	assert_int_equal(fabric_link_rate(&fabric, recorded("leaf2:6")).speed, SPEED_SDR);
}

static const char *load_error(const char *text, size_t size)
{
	static struct error error;

	fabric_free(&fabric);
	return fabric_load(&fabric, scratch_file(text, size), NULL, &error) ? error.text : "";
}

TEST(a_snapshot_that_is_cut_at_any_byte_is_refused)
{
	char *text;

	sim_start(&sim, "fat-tree:1,2", false);
	sim_record(&sim, &fabric, PARTS_ALL);
	text = snapshot_of(&fabric);
	for (size_t size = strlen("gsad-snapshot 1"); size < strlen(text) - 1; size++)
		if (!strstr(load_error(text, size), "the snapshot is truncated"))
			fail_msg("at %zu: %s", size, load_error(text, size));
	assert_string_equal(load_error(text, strlen(text) - 1), "");
	free(text);
}

TEST(a_wrong_snapshot_is_refused_with_line_and_cause)
{
#define START "gsad-snapshot 1\nnode type=2 ports=2 guid=1\n"
	static const char *const cases[][2] = {
		{ "gsad-snapshot 2\n", ":1: the snapshot has version 2 of the format" },
		{ "gsad-snapshot 1\nport number=1\n", ":2: this belongs below a node" },
		{ START "node index=2\n", ":3: expected the node with index 1" },
		{ START "port number=3\n", ":3: the node has no port 3" },
		{ START "port number=1 lid=49152\n", ":3: this is no value for lid" },
		{ START "port number=1 peer_port=2\nend\n", ":4: the peer of port 1 of node 0" },
		{ START "port\nport_info 00\n", ":4: expected hexadecimal digits" },
		{ START "lft 49151 0102\n", ":3: expected unicast LIDs" },
		{ START "mft 0xffff 0001\n", ":3: expected multicast LIDs" },
		{ START "gap node=1 part=lft\n", ":3: there is no port 0 of node 1" },
		{ START "end\n" START, ":4: a second snapshot starts here" },
	};
	static const char newer[] = START "cable length=3\nport number=1 colour=\"a b\"\n"
					  "gap part=cable reason=refused\nend\n$ exit\n";

	sim_start(&sim, "fat-tree:1,2", true);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (!strstr(load_error(cases[i][0], strlen(cases[i][0])), cases[i][1]))
			fail_msg("expected %s, got %s", cases[i][1],
				 load_error(cases[i][0], strlen(cases[i][0])));
	assert_string_equal(load_error(newer, strlen(newer)), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(every_part_and_fault_is_read_and_replayed, tear_down),
		cmocka_unit_test(every_shape_is_replayed_warm_and_cold),
		cmocka_unit_test(any_two_nodes_with_one_guid_are_told_apart),
		cmocka_unit_test(a_lossy_link_makes_no_twins),
		cmocka_unit_test_teardown(a_budget_is_kept_and_leaves_no_half_table, tear_down),
		cmocka_unit_test_teardown(a_shallow_send_queue_only_slows_it, tear_down),
		cmocka_unit_test_teardown(a_cancelled_discovery_leaves_nothing_behind, tear_down),
		cmocka_unit_test_teardown(one_node_is_read_again_in_place, tear_down),
		cmocka_unit_test_teardown(a_snapshot_that_is_cut_at_any_byte_is_refused, tear_down),
		cmocka_unit_test_teardown(a_wrong_snapshot_is_refused_with_line_and_cause,
					  tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
