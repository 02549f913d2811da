/* What the built-in SM does about a change, and how much work that takes. */
#include <stdlib.h>

#include "gsad/node/link.h"
#include "support/scenario.h"
#include "support/tables.h"

/*
 * 3,456 hosts and 720 switches: a sweep of all is 60,000 units of work, and all routes 3 million.
 */
#define LARGE "fat-tree:3,24"
#define LARGE_SWITCHES 720

static uint64_t work_of_cut(const char *port, bool cut)
{
	uint64_t before = sm_work(sim.sm);

	link_set_cut(at(port), cut);
	sim_advance(&sim, 0);
	return sm_work(sim.sm) - before;
}

static void set_lid(const char *port, uint16_t lid)
{
	struct sim_message set = port_set(port);

	port_info_set_lid(set.smp.data, lid);
	answer_to(set);
}

TEST(a_host_costs_the_same_on_any_subnet)
{
	uint64_t down, up;

	sim_start(&sim, "fat-tree:2,24", false);
	down = work_of_cut("h9:1", true);
	up = work_of_cut("h9:1", false);
	sim_stop(&sim);
	sim_start(&sim, LARGE, false);
	assert_int_equal(work_of_cut("h9:1", true), down);
	assert_int_equal(work_of_cut("h9:1", false), up);
	assert_true(gmp_reaches("h3000:1", "h9:1"));
}

TEST(a_written_block_costs_only_its_own_lids)
{
	uint8_t entries[LFT_PER_BLOCK];
	struct node *leaf;

	sim_start(&sim, LARGE, false);
	leaf = at("leaf200:0")->node;
	switch_read_lft(leaf, 0, entries);
	switch_write_lft(leaf, 0, entries);
	/* The 64 LIDs are on 6 leaves, and each of those takes a search of the switches. */
	assert_in_range(work_of_cut("h5:1", true), 1, 10 * LARGE_SWITCHES);
	assert_in_range(work_of_cut("h6:1", true), 1, 2 * LARGE_SWITCHES);
	assert_in_range(work_of_cut("leaf200:13", true), 1, 20 * LARGE_SWITCHES);
	for (uint16_t lid = 8; lid < LFT_PER_BLOCK; lid++)
		assert_true(entries[lid] == 13 ? switch_route(leaf, lid) > 13
					       : switch_route(leaf, lid) == entries[lid]);
}

TEST(written_tables_are_repaired_only_where_a_change_can_matter)
{
	uint64_t all;

	sim_start(&sim, "fat-tree:3,16", false);
	tables_write_back(&sim);
	all = work_of_cut("h5:1", true);
	assert_in_range(work_of_cut("h5:1", false), 1, all / 100);
	assert_in_range(work_of_cut("leaf7:9", true), 1, all / 4);
	sim_power_cycle(at("core3:0")->node);
	sim_advance(&sim, 0);
	assert_in_range(work_of_cut("spine40:12", true), 1, all / 3);
	assert_true(tables_lead_everywhere(&sim));
}

TEST(a_second_fault_does_not_wait_for_a_long_repair)
{
	uint64_t first;

	sim_start(&sim, "fat-tree:3,16", false);
	tables_write_back(&sim);
	link_set_cut(at("h5:1"), true);
	first = sm_next_sweep(sim.sm);
	timers_run(&sim.timers);
	link_set_cut(at("h900:1"), true);
	timers_run(&sim.timers);
	assert_false(at("h900:1")->in_service);
	assert_true(sm_last_sweep(sim.sm) < first);

	/* Nor do faults without end keep the repair from ending. */
	for (unsigned int turn = 0; sm_last_sweep(sim.sm) < first; turn++) {
		assert_in_range(turn, 0, 1000);
		link_set_cut(at("h900:1"), turn % 2);
		timers_run(&sim.timers);
	}
}

static uint64_t longest_turn(void)
{
	uint64_t most = 0;

	while (sm_last_sweep(sim.sm) < sm_next_sweep(sim.sm)) {
		uint64_t before = sm_work(sim.sm);

		timers_run(&sim.timers);
		most = MAX(most, sm_work(sim.sm) - before);
	}
	return most;
}

TEST(a_change_to_the_whole_subnet_is_made_in_short_turns)
{
	sim_start(&sim, LARGE, false);
	link_set_cut(at("h0:1"), true);
	assert_in_range(longest_turn(), 1, 10000);
	assert_false(at("h3000:1")->in_service);
	assert_true(gmp_reaches("h9:1", "h3000:1"));
	link_set_cut(at("h0:1"), false);
	assert_in_range(longest_turn(), 1, 10000);
	assert_true(at("h3000:1")->in_service);

	set_lid("h0:1", 9000);
	assert_int_equal(port_info_sm_lid(at("h3000:1")->info), 9000);
	assert_true(gmp_reaches("h3000:1", "h0:1"));
}

TEST(no_port_loses_its_lid_to_another)
{
	sim_start(&sim, "fat-tree:2,4", false);
	work_of_cut("h1:1", true);
	set_lid("h1:1", 8);
	work_of_cut("h1:1", false);
	assert_int_equal(port_lid(at("h7:1")), 8);
	assert_int_equal(port_lid(at("h1:1")), 2);

	/* Nor to one that never left, nor while it is away itself. */
	set_lid("h2:1", 8);
	assert_int_equal(port_lid(at("h2:1")), 3);
	work_of_cut("h7:1", true);
	set_lid("h2:1", 8);
	work_of_cut("h7:1", false);
	assert_int_equal(port_lid(at("h2:1")), 3);
	assert_int_equal(port_lid(at("h7:1")), 8);

	/* Nor to one that another SM left with the same LID. */
	subnet_hold_sm(sim.subnet, at("h3:1"));
	set_lid("h1:1", 8);
	subnet_release_sm(sim.subnet, at("h3:1"));
	assert_int_equal(port_lid(at("h7:1")), 8);
	assert_int_equal(port_lid(at("h1:1")), 2);
	assert_true(tables_lead_everywhere(&sim));
}

TEST(a_free_lid_can_be_taken_and_another_sm_can_swap_two)
{
	sim_start(&sim, "fat-tree:2,4", false);
	set_lid("h2:1", 500);
	assert_int_equal(port_lid(at("h2:1")), 500);
	assert_int_equal(switch_route(at("spine0:0")->node, 3), LFT_NO_PORT);
	set_lid("h4:1", 3);
	assert_int_equal(port_lid(at("h4:1")), 3);

	subnet_hold_sm(sim.subnet, at("h3:1"));
	set_lid("h6:1", 8);
	set_lid("h7:1", 7);
	subnet_release_sm(sim.subnet, at("h3:1"));
	assert_int_equal(port_lid(at("h6:1")), 8);
	assert_int_equal(port_lid(at("h7:1")), 7);
	assert_true(tables_lead_everywhere(&sim));
}

/* As a snapshot leaves it: a lost route, a link in Init, a duplicate LID and a stray tree. */
static void start_on_a_faulty_fabric(void)
{
	sim_start(&sim, "fat-tree:2,4", false);
	tables_write_back(&sim);
	switch_set_route(at("leaf1:0")->node, 5, LFT_NO_PORT);
	switch_set_multicast(at("leaf2:0")->node, LID_MULTICAST_BASE, 3, true);
	sm_destroy(sim.sm);
	link_restart(at("leaf3:4"), PHYSICAL_UNCHANGED);
	port_info_set_lid(at("h7:1")->info, 7);
	port_set_capability(at("h2:1"), CAP_IS_SM, true);
	node_set_for_each(node, &sim.subnet->nodes) {
		if (node->sw)
			node->sw->routes = NULL;
		node_for_each_end_port(port, node) {
			port_info_set_sm_lid(port->info, 3);
			port->in_service = false;
			port->known_lid = 0;
		}
	}
	sim.subnet->nodes.configured = true;
	sim.sm = sm_create(sim.subnet, 1);
	sim_advance(&sim, 10 * SECOND);
}

static void expect_faults(bool present)
{
	assert_int_equal(switch_route(at("leaf1:0")->node, 5) == LFT_NO_PORT, present);
	assert_int_equal(port_state(at("leaf3:4")) == PORT_INIT, present);
	assert_int_equal(port_lid(at("h7:1")) == 7, present);
	assert_int_equal(port_lid(at("h6:1")), 7);
	assert_int_equal(switch_multicast_mask(at("leaf2:0")->node, LID_MULTICAST_BASE, 0), BIT(3));
	assert_int_equal(port_info_sm_lid(at("h0:1")->info), 3);
	assert_int_equal(status_of(sim_request(&sim, at("h0:1"), 3, UMAD_CLASS_SUBN_ADM, GET,
					       UMAD_ATTR_CLASS_PORT_INFO, 0)),
			 MAD_OK);
}

TEST(an_adopted_fabric_keeps_its_faults_until_it_changes)
{
	start_on_a_faulty_fabric();
	expect_faults(true);
	work_of_cut("h1:1", true);
	expect_faults(false);
	assert_true(tables_lead_everywhere(&sim));
}

TEST(or_until_the_sm_is_told_to_sweep)
{
	start_on_a_faulty_fabric();
	assert_true(sm_sweep_all(sim.sm));
	sim_advance(&sim, 0);
	expect_faults(false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(a_host_costs_the_same_on_any_subnet),
		SIM_TEST(a_written_block_costs_only_its_own_lids),
		SIM_TEST(written_tables_are_repaired_only_where_a_change_can_matter),
		SIM_TEST(a_second_fault_does_not_wait_for_a_long_repair),
		SIM_TEST(a_change_to_the_whole_subnet_is_made_in_short_turns),
		SIM_TEST(no_port_loses_its_lid_to_another),
		SIM_TEST(a_free_lid_can_be_taken_and_another_sm_can_swap_two),
		SIM_TEST(an_adopted_fabric_keeps_its_faults_until_it_changes),
		SIM_TEST(or_until_the_sm_is_told_to_sweep),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
