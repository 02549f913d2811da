/* Forwarding, and the built-in SM's LIDs and routes. */
#include "gsad/node/counters.h"
#include "gsad/node/link.h"
#include "gsad/node/switch.h"
#include "gsad/subnet/fault.h"
#include "support/scenario.h"
#include "support/scratch.h"

static struct node_set *nodes(void)
{
	return &sim.subnet->nodes;
}

static void expect_all_reach_all(void)
{
	for (uint16_t from = 1; from <= sm_view(sim.sm)->top_lid; from++)
		for (uint16_t to = 1; to <= sm_view(sim.sm)->top_lid; to++)
			if (sm_view(sim.sm)->by_lid[from] && sm_view(sim.sm)->by_lid[to])
				answer_to(sim_request(&sim, sm_view(sim.sm)->by_lid[from], to,
						      UMAD_CLASS_PERF_MGMT, GET,
						      UMAD_ATTR_CLASS_PORT_INFO, 0));
}

static struct sim_message directed(const char *from, const char *path)
{
	return sim_directed(&sim, at(from), path, GET, UMAD_SM_ATTR_NODE_INFO, 0);
}

static void expect_arrival(struct sim_message request, const char *port)
{
	const uint8_t *info = answer_to(request)->smp.data;

	assert_int_equal(node_info_node_guid(info), at(port)->node->guid);
	assert_int_equal(node_info_local_port(info), at(port)->number);
}

TEST(directed_routes_work_before_any_lid)
{
	sim_start(&sim, "fat-tree:2,4", true);
	expect_arrival(directed("h0:1", ""), "h0:1");
	expect_arrival(directed("h0:1", "1,3,4,2"), "h7:1");
	assert_int_equal(sim_last(&sim)->smp.hop_ptr, 0);
	assert_int_equal(sim_last(&sim)->peer.lid, LID_PERMISSIVE);
	assert_memory_equal(sim_last(&sim)->smp.return_path + 1, "\1\1\3\1", 4);
	expect_arrival(directed("leaf0:0", ""), "leaf0:0");
	expect_arrival(directed("leaf0:0", "4,2"), "leaf1:4");
}

TEST(bad_directed_routes_are_counted_drops)
{
	static const char *const paths[] = { "2", "1,0", "1,5", "1,255", "1,2,1" };
	struct sim_message request;

	sim_start(&sim, "fat-tree:2,4", true);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		assert_int_equal(status_of(directed("h0:1", paths[i])), SIM_NO_ANSWER);
	request = directed("h0:1", "1");
	assert_true(subnet_can_send(request.local, &request.smp));
	request.smp.hop_cnt = 64;
	assert_false(subnet_can_send(request.local, &request.smp));
	assert_int_equal(status_of(request), SIM_NO_ANSWER);
	assert_int_equal(sim_drops(&sim, DROP_BAD_DIRECTED_ROUTE), ARRAY_SIZE(paths) + 1);
}

TEST(routes_combine_at_either_end)
{
	struct sim_message request;

	sim_start(&sim, "fat-tree:2,4", false);
	request = directed("h0:1", "4");
	request.peer.lid = port_lid(at("spine1:0"));
	request.smp.dr_slid = htobe16(port_lid(at("h0:1")));
	expect_arrival(request, "leaf3:4");
	request.smp.dr_dlid = htobe16(port_lid(at("h4:1")));
	expect_arrival(request, "h4:1");

	request = directed("h0:1", "1,3");
	request.smp.dr_dlid = htobe16(port_lid(at("h6:1")));
	expect_arrival(request, "h6:1");
}

TEST(every_shape_is_routed_at_once)
{
	static const char *const shapes[] = { "fat-tree:2,4", "fat-tree:3,6", "torus:3,4,2",
					      "tofu:2,1,2" };

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		sim_start(&sim, shapes[i], false);
		assert_int_equal(sm_view(sim.sm)->top_lid, nodes()->count);
		expect_all_reach_all();
		sim_stop(&sim);
	}
}

TEST(a_fat_tree_carries_the_same_load_on_each_link_of_a_level)
{
	const uint16_t hosts = 128, half = 4;

	sim_start(&sim, "fat-tree:3,8", false);
	for (uint16_t from = 1; from <= hosts; from++)
		for (uint16_t to = 1; to <= hosts; to++)
			answer_to(sim_request(&sim, sm_view(sim.sm)->by_lid[from], to,
					      UMAD_CLASS_PERF_MGMT, GET, UMAD_ATTR_CLASS_PORT_INFO,
					      0));

	/* A host talks to those outside its leaf, or its pod; requests and replies both count. */
	node_set_for_each(node, nodes()) {
		node_for_each_physical_port(port, node) {
			if (!strncmp(node->description, "core", 4))
				assert_int_equal(port->received.packets, 2 * (hosts - half * half));
			else if (!strncmp(node->description, "leaf", 4) && port->peer->node->sw)
				assert_int_equal(port->transmitted.packets, 2 * (hosts - half));
		}
	}
}

TEST(lids_are_kept_and_gaps_filled)
{
	struct sim_message request;

	sim_start(
		&sim,
		scratch_text("Switch 4 \"S-0000000000000010\" # \"s\" base port 0 lid 2 lmc 0\n"
			     "[1] \"H-0000000000000020\"[1](21) # \"a\" lid 0 4xQDR\n"
			     "[2] \"H-0000000000000030\"[1](31) # \"b\" lid 4 4xQDR\n"
			     "[3] \"H-0000000000000040\"[1](41) # \"c\" lid 0 4xQDR\n"
			     "Ca 1 \"H-0000000000000020\" # \"a\"\n"
			     "[1](21) \"S-0000000000000010\"[1] # lid 0 lmc 0 \"s\" lid 2 4xQDR\n"
			     "Ca 1 \"H-0000000000000030\" # \"b\"\n"
			     "[1](31) \"S-0000000000000010\"[2] # lid 4 lmc 2 \"s\" lid 2 4xQDR\n"
			     "Ca 1 \"H-0000000000000040\" # \"c\"\n"
			     "[1](41) \"S-0000000000000010\"[3] # lid 0 lmc 0 \"s\" lid 2 4xQDR\n"),
		false);
	assert_int_equal(port_lid(at("a:1")), 1);
	assert_int_equal(port_lid(at("s:0")), 2);
	assert_int_equal(port_lid(at("c:1")), 3);
	assert_int_equal(sm_view(sim.sm)->top_lid, 7);

	/* The answer comes from the LID that was asked. */
	request = gmp("a:1", "b:1");
	request.peer.lid = 7;
	assert_int_equal(answer_to(request)->peer.lid, 7);
	request.peer.lid = 8;
	assert_int_equal(status_of(request), SIM_NO_ANSWER);
	assert_int_equal(counter_read(at("s:1"), COUNTER_DLID_MAPPING_ERRORS, VIEW_WIDE, 0), 1);
}

TEST(a_forwarding_loop_ends_in_a_counted_drop)
{
	uint16_t lid;

	sim_start(&sim, "fat-tree:2,4", false);
	lid = port_lid(at("h7:1"));
	switch_set_route(at("leaf0:0")->node, lid, 3);
	switch_set_route(at("spine0:0")->node, lid, 2);
	switch_set_route(at("leaf1:0")->node, lid, 4);
	switch_set_route(at("spine1:0")->node, lid, 1);
	assert_false(smp_reaches("h0:1", "h7:1"));
	assert_int_equal(sim_drops(&sim, DROP_FORWARDING_LOOP), 1);
	switch_set_route(at("spine0:0")->node, lid, 1);
	assert_false(smp_reaches("h0:1", "h7:1"));
	assert_int_equal(sim_drops(&sim, DROP_FORWARDING_LOOP), 2);

	/* The next sweep finds it. */
	link_restart(at("h1:1"), PHYSICAL_UNCHANGED);
	sim_advance(&sim, 0);
	expect_all_reach_all();
}

TEST(the_sm_reroutes_and_reactivates)
{
	uint64_t mark;

	sim_start(&sim, "fat-tree:2,4", false);
	sim_fault(&sim, "link down leaf0:3");
	sim_fault(&sim, "link down h5:1");
	mark = sm_next_sweep(sim.sm);
	assert_false(sm_last_sweep(sim.sm) >= mark);
	sim_advance(&sim, 0);
	assert_true(sm_last_sweep(sim.sm) >= mark);
	assert_false(at("h5:1")->in_service);
	expect_all_reach_all();

	sim_fault(&sim, "faults clear");
	sim_advance(&sim, 5 * SECOND);
	assert_int_equal(port_state(at("leaf0:3")), PORT_ACTIVE);
	assert_true(gmp_reaches("h0:1", "h5:1"));
	assert_true(list_empty(&sim.subnet->sma.traps.pending));
}

TEST(a_rebooted_node_gets_its_lid_back)
{
	uint16_t lid;

	sim_start(&sim, "fat-tree:2,4", false);
	lid = port_lid(at("leaf2:0"));
	sim_power_cycle(at("leaf2:0")->node);
	assert_int_equal(port_lid(at("leaf2:0")), 0);
	assert_int_equal(switch_route(at("leaf2:0")->node, 1), LFT_NO_PORT);
	assert_int_equal(port_state(at("h4:1")), PORT_INIT);
	sim_advance(&sim, 0);
	assert_int_equal(port_lid(at("leaf2:0")), lid);
	expect_all_reach_all();
}

static unsigned int reregistrations;

static void count_reregistration(struct port_listener *listener UNUSED,
				 struct node_port *local UNUSED, enum port_event event)
{
	reregistrations += event == EVENT_CLIENT_REREGISTER;
}

TEST(the_sm_steps_aside_and_keeps_what_works)
{
	struct port_listener listener = { .event = count_reregistration };
	struct sim_message set;
	struct node *leaf;

	sim_start(&sim, "fat-tree:2,4", false);
	leaf = at("leaf1:0")->node;
	assert_int_equal(
		sm_info_state(
			answer_to(smp("h3:1", "h0:1", GET, UMAD_SM_ATTR_SM_INFO, 0))->smp.data),
		SM_MASTER);
	subnet_hold_sm(sim.subnet, at("h3:1"));
	assert_false(port_info_capabilities(at("h0:1")->info) & CAP_IS_SM);
	assert_int_equal(status_of(smp("h3:1", "h0:1", GET, UMAD_SM_ATTR_SM_INFO, 0)),
			 MAD_BAD_ATTRIBUTE);

	/* A manager's work: a new LID and key, and all of one leaf's traffic up one link. */
	set = port_set("h6:1");
	port_info_set_lid(set.smp.data, 100);
	port_info_set_sm_lid(set.smp.data, 4);
	port_info_set_m_key(set.smp.data, 0x5ec7e7);
	answer_to(set);
	for (uint16_t lid = 5; lid <= 8; lid++)
		switch_set_route(leaf, lid, 3);
	sim_fault(&sim, "link down spine0:3"); /* to h4 and h5 */
	sim_advance(&sim, SECOND);
	assert_false(smp_reaches("h2:1", "h4:1"));

	list_append(&sim.subnet->port.listeners, &listener.link);
	subnet_release_sm(sim.subnet, at("h3:1"));
	sim_advance(&sim, 0);
	list_remove(&listener.link);
	assert_int_equal(reregistrations, nodes()->count);
	assert_int_equal(port_lid(at("h6:1")), 100);
	assert_int_equal(port_info_sm_lid(at("h6:1")->info), 1);
	assert_int_equal(port_info_m_key(at("h6:1")->info), 0x5ec7e7);
	assert_int_equal(switch_route(leaf, 5), 4);
	assert_int_equal(switch_route(leaf, 8), 3);
	expect_all_reach_all();
}

/* Which of 64 requests a lossy link lets through, as bits. */
static uint64_t loss_pattern(uint64_t seed, bool other_traffic)
{
	uint64_t pattern = 0;

	sim.seed = seed;
	sim_start(&sim, "fat-tree:2,4", false);
	sim_fault(&sim, "link loss h7:1 25%%");
	sim_fault(&sim, "link loss h2:1 25%%");
	for (int i = 0; i < 64; i++) {
		pattern = pattern << 1 | smp_reaches("h0:1", "h7:1");
		if (other_traffic)
			smp_reaches("h0:1", "h2:1");
	}
	sim_stop(&sim);
	return pattern;
}

TEST(loss_repeats_from_its_seed)
{
	uint64_t pattern = loss_pattern(1, false);

	assert_in_range(__builtin_popcountll(pattern), 24, 48); /* 36 are expected */
	assert_int_equal(loss_pattern(1, true), pattern);
	assert_int_not_equal(loss_pattern(2, false), pattern);
}

TEST(a_delay_holds_each_direction)
{
	sim_start(&sim, "fat-tree:2,4", false);
	sim_fault(&sim, "link delay h7:1 50ms");
	assert_false(smp_reaches("h0:1", "h7:1"));
	sim_advance(&sim, 100 * MILLISECOND - 1);
	assert_int_equal(sim.received, 0);
	sim_advance(&sim, 1);
	assert_int_equal(sim.received, 1);

	smp_reaches("h0:1", "h7:1");
	sim_fault(&sim, "link delay h7:1 0");
	sim_advance(&sim, 0);
	assert_int_equal(sim.received, 2);
	assert_null(at("h7:1")->fault);
}

TEST(a_slow_link_holds_so_many_and_loses_them_when_cut)
{
	sim_start(&sim, "fat-tree:2,4", false);
	sim_fault(&sim, "link delay h7:1 1s");
	for (int i = 0; i < 9000; i++)
		gmp_reaches("h0:1", "h7:1");
	assert_int_equal(sim_drops(&sim, DROP_LINK_FULL), 9000 - LINK_MAX_DELAYED);
	assert_true(gmp_reaches("h0:1", "h6:1"));
	link_restart(at("h7:1"), PHYSICAL_UNCHANGED);
	assert_int_equal(sim.core.pool.in_use, 0);
}

TEST(the_sm_puts_a_wrong_sm_lid_right)
{
	struct sim_message set;

	sim_start(&sim, "fat-tree:2,4", false);
	set = port_set("h2:1");
	port_info_set_sm_lid(set.smp.data, 99);
	assert_int_equal(port_info_sm_lid(answer_to(set)->smp.data), 99);
	assert_int_equal(port_info_sm_lid(at("h2:1")->info), 1);
}

TEST(a_flap_is_down_for_half_of_each_period)
{
	sim_start(&sim, "fat-tree:2,4", false);
	sim_fault(&sim, "link flap h7:1 2s");
	for (int i = 0; i < 6; i++) {
		assert_int_equal(gmp_reaches("h0:1", "h7:1"), i % 2);
		sim_advance(&sim, SECOND);
	}
	assert_int_equal(counter_read(at("leaf3:2"), COUNTER_LINK_DOWNED, VIEW_NARROW, 0), 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(directed_routes_work_before_any_lid),
		SIM_TEST(bad_directed_routes_are_counted_drops),
		SIM_TEST(routes_combine_at_either_end),
		SIM_TEST(every_shape_is_routed_at_once),
		SIM_TEST(a_fat_tree_carries_the_same_load_on_each_link_of_a_level),
		SIM_TEST(lids_are_kept_and_gaps_filled),
		SIM_TEST(a_forwarding_loop_ends_in_a_counted_drop),
		SIM_TEST(the_sm_reroutes_and_reactivates),
		SIM_TEST(a_rebooted_node_gets_its_lid_back),
		SIM_TEST(the_sm_steps_aside_and_keeps_what_works),
		SIM_TEST(loss_repeats_from_its_seed),
		SIM_TEST(a_delay_holds_each_direction),
		SIM_TEST(a_slow_link_holds_so_many_and_loses_them_when_cut),
		SIM_TEST(the_sm_puts_a_wrong_sm_lid_right),
		SIM_TEST(a_flap_is_down_for_half_of_each_period),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
