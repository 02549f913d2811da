/* Flows of data: their routes, their shares of a link, and the counters that they move. */
#include "gsad/subnet/traffic.h"

#include "gsad/node/counters.h"
#include "gsad/node/switch.h"
#include "gsad/util/random.h"
#include "support/scenario.h"
#include "support/scratch.h"

#define WORDS_PER_GBPS 31250000
#define TICKS_PER_SECOND 250000000
#define LINK_GBPS 200

static struct traffic traffic;

static void start(const char *shape)
{
	sim_start(&sim, shape, false);
	traffic_init(&traffic, sim.subnet);
}

static int stop(void **state)
{
	traffic_destroy(&traffic);
	return stop_sim(state);
}

#define TRAFFIC_TEST(name) cmocka_unit_test_teardown(name, stop)

static struct flow *add_for(uint64_t duration, const char *command, const char *const *words)
{
	struct error error;
	struct flow *flow;

	assert_int_equal(flow_parse(&flow, &sim.subnet->nodes, command, words, &error), 0);
	assert_int_equal(traffic_add(&traffic, flow, duration, &error), 0);
	return flow;
}

static struct flow *add(const char *command, const char *a, const char *b, const char *c)
{
	struct flow *flow = add_for(0, command, (const char *[]){ a, b, c });

	sim_advance(&sim, 0);
	return flow;
}

static uint64_t count(const struct node_port *port, enum counter counter)
{
	return counter_read(port, counter, VIEW_WIDE, sim.now);
}

/* In the second to come. */
static uint64_t rise(const struct node_port *port, enum counter counter)
{
	return counter_read(port, counter, VIEW_WIDE, sim.now + SECOND) - count(port, counter);
}

static double sent(const struct node_port *port)
{
	return (double)rise(port, COUNTER_XMIT_DATA) / WORDS_PER_GBPS;
}

static double waits(const char *name)
{
	return (double)rise(at(name), COUNTER_XMIT_WAIT) / TICKS_PER_SECOND;
}

#define assert_near(a, b) assert_float_equal((a), (b), 1e-3)

static struct node_port *exit_of(const char *name, const char *to)
{
	struct node *node = at(name)->node;

	return &node->ports[switch_route(node, port_lid(at(to)))];
}

TEST(a_flow_counts_on_its_way_and_nowhere_else)
{
	unsigned int loaded = 0;

	start("fat-tree:2,4");
	add("traffic", "h0", "h7", "100");
	assert_true(timers_next(&sim.timers) == TIME_NEVER);
	sim_advance(&sim, 10 * SECOND);
	node_set_for_each(node, &sim.subnet->nodes) {
		node_for_each_physical_port(port, node) {
			loaded += count(port, COUNTER_XMIT_DATA) > 0;
			assert_int_equal(count(port, COUNTER_XMIT_DATA),
					 count(port->peer, COUNTER_RCV_DATA));
			assert_int_equal(count(port, COUNTER_XMIT_WAIT), 0);
			assert_null(port->counters);
		}
	}
	assert_int_equal(loaded, 4);
	assert_null(at("h3:1")->node->loads);
	assert_int_equal(count(at("h7:1"), COUNTER_RCV_DATA), 1000ULL * WORDS_PER_GBPS);
	assert_int_equal(count(at("h7:1"), COUNTER_RCV_DATA_SL), 1000ULL * WORDS_PER_GBPS);
	assert_int_equal(count(at("h7:1"), COUNTER_VL_OP_DATA), 1000ULL * WORDS_PER_GBPS);
	assert_int_equal(count(at("h7:1"), COUNTER_UNICAST_RCV_PACKETS), 30339810);
}

TEST(a_reset_a_reboot_and_an_end_are_counted_exactly)
{
	start("fat-tree:2,4");
	add_for(20 * SECOND, "traffic", (const char *[]){ "h0", "h7", "1" });
	sim_advance(&sim, 5 * SECOND);
	counter_write(at("h0:1"), COUNTER_XMIT_DATA, VIEW_NARROW, 0, sim.now);
	sim_advance(&sim, 60 * SECOND);
	assert_int_equal(counter_read(at("h0:1"), COUNTER_XMIT_DATA, VIEW_NARROW, sim.now),
			 15 * WORDS_PER_GBPS);
	assert_int_equal(count(at("h0:1"), COUNTER_XMIT_DATA), 20 * WORDS_PER_GBPS);
	assert_int_equal(count(at("h0:1"), COUNTER_XMIT_DATA_SL), 20 * WORDS_PER_GBPS);
	assert_int_equal(traffic.flow_count, 0);

	add("traffic", "h0", "h7", "1");
	sim_fault(&sim, "node reboot h7");
	sim_advance(&sim, 10 * SECOND);
	assert_in_range(count(at("h7:1"), COUNTER_RCV_DATA), 1, 10 * WORDS_PER_GBPS + 1000);
	assert_near(sent(at("leaf3:2")), 1);
}

TEST(a_flow_moves_with_the_routes)
{
	struct node_port *first, *second;
	struct flow *flow;

	start("fat-tree:2,4");
	flow = add("traffic", "h0", "h7", "100");
	first = exit_of("leaf0:0", "h7:1");
	second = &first->node->ports[7 - first->number];
	sim_fault(&sim, "link down leaf0:%u", first->number);
	assert_near(sent(first), 0);
	sim_advance(&sim, SECOND);
	assert_near(sent(second), 100);
	sim_fault(&sim, "link up leaf0:%u", first->number);
	sim_advance(&sim, SECOND);
	assert_near(sent(first), 100);
	assert_near(sent(second), 0);

	switch_set_route(first->node, port_lid(at("h7:1")), second->number);
	sim_advance(&sim, 0);
	assert_near(sent(second), 100);
	switch_set_route(second->peer->node, port_lid(at("h7:1")), second->peer->number);
	sim_advance(&sim, 0);
	assert_near(sent(at("h0:1")), 0);
	assert_near(flow->carried, 0);
}

TEST(waiting_spreads_back_from_the_narrowest_link)
{
	struct node_port *uplink;

	start("fat-tree:2,4");
	uplink = exit_of("leaf0:0", "h7:1");
	sim_fault(&sim, "link rate leaf0:%u 1xHDR", uplink->number);
	sim_advance(&sim, SECOND);
	add("traffic", "h0", "h7", "150");
	add("traffic", "h1", "h7", "50");
	add("traffic", "h6", "h7", "100");
	assert_near(sent(at("h0:1")), 37.5);
	assert_near(sent(at("h1:1")), 12.5);
	assert_near(sent(at("leaf3:2")), 150);
	assert_near(waits("h0:1"), 0.75);
	assert_int_equal(rise(uplink, COUNTER_XMIT_WAIT), TICKS_PER_SECOND / 4 * 3);
	assert_int_equal(rise(&uplink->peer->node->ports[4], COUNTER_XMIT_WAIT), 0);
	assert_near(waits("leaf3:2") + waits("h6:1"), 0);

	/* It gets all that the others cannot use. */
	add("traffic", "h6", "h7", "900");
	assert_near(sent(at("h6:1")), 150);
	assert_near(waits("h6:1"), 0.25);
}

TEST(the_patterns_have_their_rates)
{
	struct flow *flow;

	start("fat-tree:2,4");
	flow = add("traffic all-to-all", "70", "", "");
	assert_near(flow->carried, 8 * 70);
	assert_near(sent(at("h5:1")), 70);
	assert_near(sent(at("leaf3:1")), 70);
	assert_near(sent(at("leaf0:3")) + sent(at("leaf0:4")), 2 * 60);
	traffic_stop(flow);

	flow = add("traffic many-to-one", "h7", "100", "");
	assert_near(flow->carried, LINK_GBPS);
	assert_near(sent(at("h2:1")), LINK_GBPS / 7.0);
	assert_near(sent(at("h7:1")), 0);
	traffic_stop(flow);

	flow = add("traffic ring", "10", "h[0-1],h6,h7:1", "");
	assert_near(flow->carried, 40);
	assert_near(sent(at("leaf0:1")), 10);
	assert_near(sent(at("leaf0:3")) + sent(at("leaf0:4")), 10);
	assert_near(sent(at("h2:1")), 0);
}

TEST(two_adapters_need_no_switch)
{
	start(scratch_text("Ca 1 \"a\"\n[1] \"b\"[1] # 4xEDR\nCa 1 \"b\"\n"));
	assert_near(add("traffic all-to-all", "400", "", "")->carried, 200);
	assert_near(sent(at("b:1")), 100);
}

static bool crosses_a_full_link(const struct flow *flow)
{
	const struct node_port *port = flow->members[0].port, *to = flow->members[1].port;

	for (; sent(port) < LINK_GBPS - 1e-3;
	     port = &port->peer->node->ports[switch_route(port->peer->node, port_lid(to))])
		if (port->peer == to)
			return false;
	return true;
}

static void expect_sound_links(void)
{
	node_set_for_each(node, &sim.subnet->nodes) {
		double balance = 0;

		node_for_each_physical_port(port, node) {
			assert_true(sent(port) <= LINK_GBPS);
			balance +=
				sent(port) - (double)rise(port, COUNTER_RCV_DATA) / WORDS_PER_GBPS;
		}
		if (node_is_switch(node))
			assert_near(balance, 0);
	}
}

/* Nothing is lost in a switch, and a flow is held back only by a link that is full. */
TEST(random_flows_fill_the_links_and_no_more)
{
	const struct flow *flow;

	start("fat-tree:3,4");
	for (uint64_t seed = 0; seed < 40; seed++) {
		struct flow *old;

		list_for_each_safe(old, &traffic.flows, link)
			traffic_stop(old);
		for (unsigned int from = 0; from < 16; from++) {
			uint64_t dice = random_mix(seed << 8 | from);
			char words[3][8];

			snprintf(words[0], sizeof(words[0]), "h%u", from);
			snprintf(words[1], sizeof(words[1]), "h%u",
				 (from + 1 + (unsigned int)(dice % 15)) % 16);
			snprintf(words[2], sizeof(words[2]), "%u",
				 1 + (unsigned int)(dice >> 32) % 300);
			add("traffic", words[0], words[1], words[2]);
		}
		expect_sound_links();
		list_for_each(flow, &traffic.flows, link)
			assert_true(flow->carried > MIN(flow->gbps, LINK_GBPS) - 1e-3 ||
				    crosses_a_full_link(flow));
		add("traffic all-to-all", "150", "h[3-12]", "");
		add("traffic", "h[0-5]", "h[4-6]", "80");
		expect_sound_links();
	}
}

TEST(all_to_all_is_worked_out_in_slices_and_ends_despite_a_flap)
{
	unsigned int turns = 0;
	const struct flow *flow;

	start("fat-tree:3,16");
	sim_fault(&sim, "link down h9:1");
	sim_advance(&sim, SECOND);
	flow = add_for(0, "traffic all-to-all", (const char *[]){ "10", "", "" });
	for (; !traffic.changes_shown; turns++) {
		node_set_note_routes(&sim.subnet->nodes);
		timers_run(&sim.timers);
	}
	assert_in_range(turns, 20, 100);
	assert_near(flow->carried, 1022 * 10);
}

TEST(a_list_may_name_every_host_but_not_by_its_lid)
{
	const char *lids[3] = { "1", "[2000-13000]" };
	struct error error;
	struct flow *flow;

	start("fat-tree:3,36");
	assert_int_equal(add_for(0, "traffic ring", (const char *[3]){ "1", "h[0-11663]" })->count,
			 11664);
	assert_int_equal(flow_parse(&flow, &sim.subnet->nodes, "traffic ring", lids, &error),
			 -E2BIG);
	assert_non_null(strstr(error.text, "too many LIDs"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TRAFFIC_TEST(a_flow_counts_on_its_way_and_nowhere_else),
		TRAFFIC_TEST(a_reset_a_reboot_and_an_end_are_counted_exactly),
		TRAFFIC_TEST(a_flow_moves_with_the_routes),
		TRAFFIC_TEST(waiting_spreads_back_from_the_narrowest_link),
		TRAFFIC_TEST(the_patterns_have_their_rates),
		TRAFFIC_TEST(two_adapters_need_no_switch),
		TRAFFIC_TEST(random_flows_fill_the_links_and_no_more),
		TRAFFIC_TEST(all_to_all_is_worked_out_in_slices_and_ends_despite_a_flap),
		TRAFFIC_TEST(a_list_may_name_every_host_but_not_by_its_lid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
