/* The checks, on records that are made by hand. interop/check_test.sh has them on live subnets. */
#include <stdlib.h>

#include "gsad/check/diff.h"
#include "gsad/fabric/label.h"
#include "gsad/fabric/tiers.h"
#include "gsad/formats/findings.h"
#include "gsad/formats/load.h"
#include "gsad/util/random.h"
#include "gsad/wire/counter.h"
#include "support/test.h"

#define VLS_8 4

static struct fabric now, before;
static struct check_input input;
static struct check_result result;

static const struct link_rate hdr = { WIDTH_4X, SPEED_HDR }, edr = { WIDTH_4X, SPEED_EDR };

static void bring_up(struct fabric *fabric, struct fabric_port *port)
{
	port->state = PORT_ACTIVE;
	port->physical_state = PHYSICAL_LINK_UP;
	port->info = calloc(1, SMP_DATA_SIZE);
	port->counters = calloc(1, sizeof(*port->counters));
	assert_non_null(port->info);
	assert_non_null(port->counters);
	port->counters->present = UINT32_MAX;
	port->lid = port == fabric_end_port(fabric, port) ? (uint16_t)(port->node + 1) : 0;
	port_info_set_sm_lid(port->info, 1);
	port_info_set_neighbor_mtu(port->info, MTU_4096);
	port_info_set_mtu_cap(port->info, MTU_4096);
	port_info_set_operational_vls(port->info, VLS_8);
	port_info_set_vl_cap(port->info, VLS_8);
	fabric_port_support(port, hdr);
	assert_int_equal(fabric_set_pkey(port, 0, PKEY_DEFAULT), 0);
}

/* As discovery would see @shape under a manager on h0, but without routes. */
static void make(struct fabric *fabric, const char *shape, uint64_t time)
{
	struct error error;

	fabric_free(fabric);
	assert_int_equal(fabric_load(fabric, shape, NULL, &error), 0);
	fabric_for_each_node(node, fabric) {
		node->have |= PART_FIRMWARE;
		node->firmware = (struct firmware_version){ 20, 31, 1014 };
		fabric_for_all_ports(port, node)
			bring_up(fabric, port);
	}
	fabric_add_manager(fabric, (struct fabric_manager){ .port = 1, .state = SM_MASTER });
	fabric->have |= PART_PORT_INFO | PART_COUNTERS | PART_PKEYS | PART_FIRMWARE;
	fabric->taken_at = time;
}

static void start(const char *shape)
{
	make(&before, shape, SECOND);
	make(&now, shape, 11 * SECOND);
	input = (struct check_input){ .fabric = &now };
}

static int finish(void **state UNUSED)
{
	check_result_free(&result);
	fabric_free(&now);
	fabric_free(&before);
	return 0;
}

static struct fabric_port *port_in(const struct fabric *fabric, const char *name)
{
	struct fabric_node *node;
	struct fabric_port *port;
	struct error error;

	assert_int_equal(fabric_find(fabric, name, &node, &port, &error), 0);
	return port ? port : &node->ports[!fabric_is_switch(node)];
}

static struct fabric_port *at(const char *name)
{
	return port_in(&now, name);
}

static struct fabric_node *node_at(const char *name)
{
	return fabric_node_of(&now, at(name));
}

static void count(struct fabric_port *port, enum counter counter, uint64_t value)
{
	counts_set(port->counters, counter, value, counter_ceiling(counter));
}

static void cut(struct fabric_port *port)
{
	struct fabric_port *ends[] = { port, fabric_port_at(&now, port->peer, port->peer_port) };

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		ends[i]->peer_port = 0;
		ends[i]->state = PORT_DOWN;
		count(ends[i], COUNTER_LINK_DOWNED, 1);
	}
}

/* Leaves no trace in the counters. */
static void unplug(struct fabric_port *port)
{
	struct fabric_port *peer = fabric_peer(&now, port);

	cut(port);
	count(port, COUNTER_LINK_DOWNED, 0);
	count(peer, COUNTER_LINK_DOWNED, 0);
}

static void plug(struct fabric_port *a, struct fabric_port *b)
{
	fabric_connect(a, b, hdr);
	a->state = b->state = PORT_ACTIVE;
}

static void swap(struct fabric_port *a, struct fabric_port *b)
{
	struct fabric_port *was_at_a = fabric_peer(&now, a);

	plug(a, fabric_peer(&now, b));
	plug(b, was_at_a);
}

static void set_rate(struct fabric_port *port, struct link_rate rate)
{
	fabric_connect(port, fabric_peer(&now, port), rate);
}

static void judge(void)
{
	check_result_free(&result);
	assert_int_equal(fabric_index(&now), 0);
	assert_int_equal(check_fabric(&input, &result), 0);
}

static void describe(const struct findings *findings, char *text, size_t size)
{
	FILE *out = fmemopen(text, size, "w");

	assert_non_null(out);
	*text = '\0';
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = findings->items[i];

		fprintf(out, "%s%s %s: %s", i ? "\n" : "",
			finding->severity ? severity_name(finding->severity) : finding->kind,
			finding->check, finding->text);
	}
	fclose(out);
}

#define expect(lines)                                           \
	do {                                                    \
		char text[2048];                                \
		judge();                                        \
		describe(&result.findings, text, sizeof(text)); \
		assert_string_equal(text, lines);               \
	} while (0)

static const char *const shapes[] = {
	"fat-tree:1,8", "fat-tree:2,4", "fat-tree:2,8", "fat-tree:3,4", "fat-tree:3,6",
	"fat-tree:4,4", "torus:4,4,1",	"torus:3,3,3",	"tofu:2,1,1",
};

TEST(tiers_are_found_in_trees_alone)
{
	static const uint32_t counts[] = { 1, 2, 2, 3, 3, 4, 0, 0, 0 };
	struct tiers tiers;

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		start(shapes[i]);
		assert_int_equal(tiers_find(&tiers, &now), 0);
		assert_int_equal(tiers.count, counts[i]);
		tiers_free(&tiers);
	}
}

TEST(a_leaf_without_its_hosts_is_still_a_leaf)
{
	struct tiers tiers;

	start("fat-tree:3,4");
	unplug(at("leaf3:1"));
	unplug(at("leaf3:2"));
	assert_int_equal(tiers_find(&tiers, &now), 0);
	assert_int_equal(tiers.level[at("leaf3")->node], TIER_LEAF);
	assert_int_equal(tiers.level[at("core0")->node], 3);
	tiers_free(&tiers);
}

static bool names(const struct finding *finding, const struct fabric_port *port)
{
	for (size_t i = 0; i < finding->subjects.count; i++)
		if (finding->subjects.items[i].guid == now.nodes[port->node].guid &&
		    finding->subjects.items[i].port == port->number)
			return true;
	return false;
}

static struct fabric_port *some_trunk(struct random *random)
{
	for (;;) {
		struct fabric_node *node = &now.nodes[random_below(random, now.node_count)];
		struct fabric_port *port = &node->ports[1 + random_below(random, node->port_count)];

		if (port->peer_port && fabric_is_switch(node) &&
		    fabric_is_switch(&now.nodes[port->peer]))
			return port;
	}
}

TEST(any_faults_of_one_cable_are_one_error_with_both_ends)
{
	enum {
		SLOW = 1,
		ERRORS = 2,
		STUCK = 4,
		CUT = 8,
		BASELINE = 16
	};
	struct random random = { 14 };

	for (int round = 0; round < 600; round++) {
		uint64_t faults =
			1 + random_below(&random, 15) + BASELINE * random_below(&random, 2);
		struct fabric_port *port, *peer;

		start(shapes[1 + random_below(&random, ARRAY_SIZE(shapes) - 1)]);
		port = some_trunk(&random);
		peer = fabric_peer(&now, port);
		input.baseline = faults & BASELINE ? &before : NULL;
		if (faults & SLOW)
			set_rate(port, edr);
		if (faults & ERRORS)
			count(port, COUNTER_SYMBOL_ERRORS, 5000);
		if (faults & STUCK)
			port->state = PORT_INIT;
		if (faults & CUT)
			cut(port);
		judge();
		assert_int_equal(result.findings.count, 1);
		assert_int_equal(result.findings.items[0]->severity, SEVERITY_ERROR);
		assert_true(names(result.findings.items[0], port));
		assert_true(names(result.findings.items[0], peer));
	}
}

TEST(a_rate_is_compared_with_its_like)
{
	start("fat-tree:2,8");
	set_rate(at("h5"), edr);
	expect("error rate: h5:1 - leaf1:2: runs at 4xEDR, but both ends support 4xHDR");
	at("h5")->speeds = (struct speed_bits){ .extended = speed_table[SPEED_EDR].bit.extended };
	expect("warning rate: h5:1 - leaf1:2: runs at 4xEDR, but similar links run at 4xHDR");
	at("h5")->widths = 0;
	expect("error rate: h5:1 - leaf1:2: runs at 4xEDR, but similar links run at 4xHDR");
	node_at("h5")->device_id++;
	expect("");
	input.baseline = &before;
	expect("error rate: h5:1 - leaf1:2: runs at 4xEDR, but the baseline has 4xHDR");
}

TEST(a_rack_of_older_hosts_is_no_fault)
{
	start("fat-tree:2,8");
	for (struct fabric_port *port = at("leaf1:1"); port <= at("leaf1:4"); port++) {
		set_rate(port, edr);
		port->widths = 0;
	}
	expect("");
}

TEST(totals_are_judged_by_size_and_rises_as_rates)
{
	start("fat-tree:2,4");
	count(at("leaf2:2"), COUNTER_SYMBOL_ERRORS, 50);
	expect("");
	input.baseline = &before;
	expect("error errors: h5:1 - leaf2:2: leaf2:2 has SymbolErrorCounter up by 50 in 10 s");
	now.taken_at += UINT64_C(24) * 3600 * SECOND;
	expect("");

	count(at("leaf2:2"), COUNTER_SYMBOL_ERRORS, 5000);
	count(port_in(&before, "leaf2:2"), COUNTER_SYMBOL_ERRORS, 5000);
	expect("");
	input = (struct check_input){ .fabric = &now, .earlier = &before };
	expect("warning errors: h5:1 - leaf2:2: leaf2:2 has SymbolErrorCounter 5000 (not rising now)");
}

TEST(a_counter_that_was_reset_counts_from_zero)
{
	start("fat-tree:2,4");
	input.baseline = &before;
	count(port_in(&before, "h5"), COUNTER_FEC_UNCORRECTED, 9000);
	expect("");
	count(at("h5"), COUNTER_FEC_UNCORRECTED, 40);
	count(at("h5"), COUNTER_FEC_CORRECTED, 4000000);
	judge();
	assert_int_equal(result.findings.count, 1);
	assert_string_equal(result.findings.items[0]->counter, "fec_uncorrected_blocks");
	assert_non_null(strstr(result.findings.items[0]->text, "up by 40 "));
}

TEST(a_counter_at_its_ceiling_hides_errors)
{
	start("fat-tree:2,4");
	input.baseline = &before;
	count(port_in(&before, "h5"), COUNTER_SYMBOL_ERRORS, UINT16_MAX);
	count(at("h5"), COUNTER_SYMBOL_ERRORS, UINT16_MAX);
	expect("warning errors: h5:1 - leaf2:2: h5:1 has SymbolErrorCounter stuck at its ceiling");
}

TEST(reboots_are_told_from_flaps)
{
	start("fat-tree:2,4");
	input.baseline = &before;
	count(at("leaf2:2"), COUNTER_LINK_DOWNED, 5);
	expect("");
	count(at("h5"), COUNTER_LINK_DOWNED, 5);
	judge();
	assert_int_equal(result.findings.count, 1);
	assert_string_equal(result.findings.items[0]->counter, "link_downed");
}

TEST(damage_from_upstream_is_left_to_its_cable)
{
	start("fat-tree:2,4");
	count(at("h7"), COUNTER_RCV_REMOTE_PHYSICAL_ERRORS, 4000);
	expect("warning errors: h7:1: PortRcvRemotePhysicalErrors 4000");
	count(at("leaf2:2"), COUNTER_RCV_ERRORS, 4000);
	expect("error errors: h5:1 - leaf2:2: leaf2:2 has PortRcvErrors 4000");
}

TEST(waiting_is_traced_to_where_it_starts)
{
	static const char *const waiting[] = { "h0:1",	  "h2:1",     "leaf0:3",
					       "leaf1:3", "spine0:4", "leaf3:2" };

	start("fat-tree:2,4");
	input.earlier = &before;
	for (size_t i = 0; i < ARRAY_SIZE(waiting); i++)
		count(at(waiting[i]), COUNTER_XMIT_WAIT, 1000000000);
	expect("warning errors: h7:1 - leaf3:2: congestion starts at leaf3:2, with PortXmitWait "
	       "rising by 1.0e+08 a second, and holds up 5 more ports");
	assert_non_null(strstr(result.findings.items[0]->advice, "PCIe"));
	/* 192 Gb/s for 10 s, in words. */
	counts_set(at("leaf3:2")->counters, COUNTER_XMIT_DATA, 60000000000, UINT64_MAX);
	judge();
	assert_non_null(strstr(result.findings.items[0]->advice, "more than its link carries"));
	set_rate(at("h7"), edr);
	judge();
	assert_int_equal(result.findings.count, 1);
	assert_string_equal(result.findings.items[0]->check, "rate");
	assert_non_null(strstr(result.findings.items[0]->text, "congestion starts at leaf3:2"));
}

TEST(waiting_in_a_ring_ends)
{
	start("torus:4,1,1");
	input.earlier = &before;
	fabric_for_each_node(node, &now)
		if (fabric_is_switch(node))
			count(&node->ports[1], COUNTER_XMIT_WAIT, 1000000000);
	judge();
	assert_int_equal(result.findings.count, 1);
	assert_non_null(strstr(result.findings.items[0]->text, "holds up 3 more ports"));
}

TEST(twins_are_one_finding)
{
	start("fat-tree:2,4");
	node_at("h6")->guid = node_at("h3")->guid;
	at("h6")->guid = at("h3")->guid;
	at("h6")->lid = at("h3")->lid;
	expect("error duplicate: duplicate node GUID 0x0002c90300000040: h3 (at leaf1:2) and h6 (at leaf3:1)");
}

TEST(ranges_of_lids_may_overlap)
{
	start("fat-tree:2,4");
	at("h1")->lmc = 1;
	expect("error duplicate: duplicate LID 3: h1 (at leaf0:2) and h2 (at leaf1:1)");
}

TEST(managers_are_counted_and_followed)
{
	struct fabric_manager second = { .node = 7, .port = 1, .state = SM_STANDBY };

	start("fat-tree:2,4");
	input.baseline = &before;
	fabric_add_manager(&before, second);
	expect("warning manager: the standby subnet manager at h7:1 is gone");
	fabric_add_manager(&now, second);
	port_info_set_sm_lid(at("h3")->info, 8);
	expect("error manager: h3:1: SM LID is 8, but the master is h0:1 at LID 1");
	now.managers[1].state = SM_MASTER;
	input.baseline = NULL;
	expect("error manager: 2 subnet managers are master: h0:1 and h7:1");
	now.manager_count = 0;
	at("h3")->state = PORT_INIT;
	expect("error manager: no subnet manager is master\n"
	       "error state: h3:1 - leaf1:2: is stuck in Init");
	fabric_for_each_node(node, &now)
		fabric_for_each_port(port, node)
			port->state = PORT_INIT;
	expect("error manager: no subnet manager is master");
}

TEST(settings_agree_along_a_link)
{
	start("fat-tree:2,4");
	port_info_set_neighbor_mtu(at("h5")->info, MTU_1024);
	port_info_set_operational_vls(at("leaf0:3")->info, 1);
	expect("error mtu: h5:1 - leaf2:2: the MTU is 1024 at h5:1, but 4096 at the other end\n"
	       "error vl: leaf0:3 - spine0:1: the number of VLs is 1 at leaf0:3, but 8 at the other end");
	port_info_set_operational_vls(at("leaf0:3")->info, VLS_8);
	port_info_set_neighbor_mtu(at("leaf2:2")->info, MTU_1024);
	expect("warning mtu: h5:1 and leaf2:2: the MTU is lower than on similar links, and need not be");
	port_info_set_mtu_cap(at("h5")->info, MTU_1024);
	expect("");
}

TEST(pkeys_may_cut_a_host_off)
{
	start("fat-tree:2,4");
	fabric_for_each_node(node, &now)
		if (node->index && fabric_is_host(node))
			fabric_set_pkey(&node->ports[1], 0, PKEY_BASE_MASK);
	expect("");
	fabric_for_each_node(node, &now)
		if (fabric_is_host(node) && node != node_at("h5"))
			fabric_set_pkey(&node->ports[1], 1, 0x8001);
	expect("error pkey: h5:1: no P_Key that reaches any other host");
	fabric_set_pkey(at("h5"), 1, 0x8001);
	port_info_set_enforce_inbound(at("leaf2:2")->info, 1);
	expect("error pkey: h5:1 - leaf2:2: the host has P_Key 0x8001, which the switch port drops");
	fabric_set_pkey(at("h5"), 0, 0);
	fabric_set_pkey(at("h5"), 1, 0x8002);
	expect("error pkey: h5:1: no P_Key in common with the subnet manager");
}

TEST(firmware_is_compared_within_a_model)
{
	start("fat-tree:2,4");
	node_at("h2")->firmware.minor = 28;
	expect("warning firmware: h2: firmware 20.28.1014, but most of that model have 20.31.1014");
	node_at("h2")->device_id++;
	expect("");
}

TEST(a_cable_that_was_never_there_is_a_warning)
{
	start("fat-tree:2,8");
	unplug(at("leaf2:6"));
	expect("warning topology: leaf2 has 3 uplinks where similar switches have 4");
	assert_non_null(strstr(result.findings.items[0]->advice, "spine1"));
}

TEST(crossed_rails_are_one_finding)
{
	start("fat-tree:2,8");
	for (uint32_t i = 0; i < 32; i++)
		snprintf(now.nodes[i].description, NODE_DESCRIPTION_SIZE, "gpu%u mlx5_%u",
			 i / 8 * 4 + i % 4, i / 4 % 2);
	expect("");
	swap(at("leaf0:2"), at("leaf1:2"));
	expect("warning topology: wrong rail: gpu1 mlx5_0:1 - leaf1:2, where other hosts have mlx5_1:1; "
	       "gpu1 mlx5_1:1 - leaf0:2, where other hosts have mlx5_0:1");
}

TEST(swapped_cables_differ_from_the_baseline)
{
	start("fat-tree:2,4");
	swap(at("leaf0:2"), at("leaf1:1"));
	expect("");
	input.baseline = &before;
	expect("warning state: h1:1 and h2:1: cabled to other ports than in the baseline");
}

TEST(requests_that_are_lost_behind_a_few_errors_blame_that_cable)
{
	start("fat-tree:2,4");
	node_at("h5")->entry_port = 1;
	node_at("leaf2")->entry_port = 3;
	count(at("leaf2:3"), COUNTER_RCV_ERRORS, 20);
	expect("");
	assert_int_equal(fabric_add_gap(&now, (struct fabric_gap){ .node = node_at("h5")->index,
								   .part = PART_DESCRIPTION,
								   .reason = GAP_NO_ANSWER }),
			 0);
	expect("error errors: leaf2:3 - spine0:3: loses requests, and leaf2:3 has PortRcvErrors 20");
	count(at("leaf2:3"), COUNTER_RCV_ERRORS, 0);
	expect("error silent: h5: answered some requests, but not all");
}

TEST(a_replaced_part_is_known_by_its_place)
{
	start("fat-tree:2,4");
	input.baseline = &before;
	node_at("leaf3")->guid = at("leaf3")->guid = 0x1000;
	node_at("h7")->guid = 0x2000;
	at("h7")->guid = 0x2001;
	expect("");
	strcpy(node_at("h7")->description, "other");
	expect("warning state: h7 is gone, and another node is at leaf3:2");
}

TEST(changes_are_told_in_cables_and_parts)
{
	struct findings changes = { 0 };
	char text[2048];

	start("fat-tree:2,4");
	fabric_for_each_node(node, &now)
		fabric_for_each_end_port(port, node)
			port->lid += 100;
	swap(at("leaf0:2"), at("leaf1:1"));
	cut(at("leaf2:3"));
	set_rate(at("h6"), edr);
	node_at("h7")->guid = 0x2000;
	at("h7")->guid = 0x2001;
	node_at("h3")->firmware.minor++;
	strcpy(node_at("h4")->description, "gpu4");
	assert_int_equal(diff_fabrics(&before, &now, &changes), 0);
	describe(&changes, text, sizeof(text));
	findings_free(&changes);
	assert_string_equal(text,
			    "firmware node: h3: firmware 20.31.1014 is now 20.32.1014\n"
			    "renamed node: \"h4\" is now \"gpu4\"\n"
			    "replaced node: h7: GUID 0x0002c90300000080 is now 0x0000000000002000\n"
			    "moved cable: h1:1: from leaf0:2 to leaf1:1\n"
			    "moved cable: h2:1: from leaf1:1 to leaf0:2\n"
			    "rate cable: h6:1 - leaf3:1: 4xHDR is now 4xEDR\n"
			    "removed cable: leaf2:3 - spine0:3");
}

TEST(a_check_without_its_part_says_so)
{
	size_t said = 0;

	start("fat-tree:2,4");
	count(at("h5"), COUNTER_RCV_ERRORS, 4000);
	now.have &= (uint16_t)~PART_COUNTERS;
	expect("");
	for (size_t i = 0; i < result.omission_count; i++)
		said += !strcmp(result.omissions[i].check, "errors") && !result.omissions[i].part;
	assert_int_equal(said, 1);
}

#define CHECK_TEST(name) cmocka_unit_test_teardown(name, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CHECK_TEST(tiers_are_found_in_trees_alone),
		CHECK_TEST(a_leaf_without_its_hosts_is_still_a_leaf),
		CHECK_TEST(any_faults_of_one_cable_are_one_error_with_both_ends),
		CHECK_TEST(a_rate_is_compared_with_its_like),
		CHECK_TEST(a_rack_of_older_hosts_is_no_fault),
		CHECK_TEST(totals_are_judged_by_size_and_rises_as_rates),
		CHECK_TEST(a_counter_that_was_reset_counts_from_zero),
		CHECK_TEST(a_counter_at_its_ceiling_hides_errors),
		CHECK_TEST(reboots_are_told_from_flaps),
		CHECK_TEST(damage_from_upstream_is_left_to_its_cable),
		CHECK_TEST(waiting_is_traced_to_where_it_starts),
		CHECK_TEST(waiting_in_a_ring_ends),
		CHECK_TEST(twins_are_one_finding),
		CHECK_TEST(ranges_of_lids_may_overlap),
		CHECK_TEST(managers_are_counted_and_followed),
		CHECK_TEST(settings_agree_along_a_link),
		CHECK_TEST(pkeys_may_cut_a_host_off),
		CHECK_TEST(firmware_is_compared_within_a_model),
		CHECK_TEST(a_cable_that_was_never_there_is_a_warning),
		CHECK_TEST(crossed_rails_are_one_finding),
		CHECK_TEST(swapped_cables_differ_from_the_baseline),
		CHECK_TEST(requests_that_are_lost_behind_a_few_errors_blame_that_cable),
		CHECK_TEST(a_replaced_part_is_known_by_its_place),
		CHECK_TEST(changes_are_told_in_cables_and_parts),
		CHECK_TEST(a_check_without_its_part_says_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
