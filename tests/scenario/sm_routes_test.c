/* The built-in SM's routes: free of credit loops, even, and moved only when they must be. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "gsad/node/link.h"
#include "gsad/util/random.h"
#include "support/scenario.h"
#include "support/scratch.h"
#include "support/tables.h"

#define MAX_SWITCHES 256
#define MAX_PORTS 41

static const struct sm_view *sm(void)
{
	return sm_view(sim.sm);
}

static uint32_t switch_count(void)
{
	return sim.subnet->nodes.switch_count;
}

static void cut(struct node_port *port, bool down)
{
	link_set_cut(port, down);
	sim_advance(&sim, 0);
}

static void expect_sound_routes(void)
{
	assert_true(tables_lead_everywhere(&sim));
	assert_false(tables_have_credit_loop(&sim));
}

static struct node_port *random_port(struct random *random)
{
	struct node *node = sm()->switches[random_below(random, switch_count())];

	return &node->ports[1 + random_below(random, node->port_count)];
}

static struct node_port *random_switch_link(struct random *random)
{
	struct node_port *port;

	do
		port = random_port(random);
	while (!port->peer || !port->peer->node->sw);
	return port;
}

TEST(the_judge_finds_a_credit_loop)
{
	sim_start(&sim, "torus:5,1,1", false);
	expect_sound_routes();
	for (uint16_t i = 0; i < 5; i++)
		for (uint16_t ahead = 1; ahead <= 2; ahead++)
			switch_set_route(sm()->switches[i], (uint16_t)(1 + (i + ahead) % 5), 1);
	assert_true(tables_have_credit_loop(&sim));
}

static void expect_sound_through_cuts(const char *source, unsigned int cuts)
{
	struct random random = { 1 };

	sim_start(&sim, source, false);
	expect_sound_routes();
	for (unsigned int i = 0; i < cuts && switch_count() > 1; i++) {
		cut(random_switch_link(&random), true);
		expect_sound_routes();
	}
	sim_stop(&sim);
}

TEST(no_shape_has_a_credit_loop_even_after_cuts)
{
	static const char *const shapes[] = { "fat-tree:1,4", "fat-tree:2,4", "fat-tree:2,8",
					      "fat-tree:3,4", "fat-tree:3,6", "fat-tree:4,4",
					      "torus:7,1,1",  "torus:2,2,2",  "torus:6,5,1",
					      "torus:4,4,4",  "tofu:1,1,1",   "tofu:4,1,1" };

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
		expect_sound_through_cuts(shapes[i], 20);
}

TEST(no_real_fabric_has_one)
{
	static const char *const dumps[] = { "ibtopotool-manpage-2007", "loginoff", "psmn-x5",
					     "topograph-example", "ufm-lab-small" };
	char path[128];

	for (size_t i = 0; i < ARRAY_SIZE(dumps); i++) {
		snprintf(path, sizeof(path), "../shared/topologies/real/%s.topo.gz", dumps[i]);
		if (access(path, R_OK)) {
			print_message("no %s\n", path);
			skip();
		}
		expect_sound_through_cuts(path, 1);
	}
}

static void change_at_random(struct random *random)
{
	struct node_port *port = random_port(random), *other = random_port(random);

	if (!random_below(random, 8))
		sim_power_cycle(port->peer ? port->peer->node : port->node);
	else if (port->peer && port->peer != sm()->port && !random_below(random, 4))
		link_disconnect(port);
	else if (port->peer)
		link_set_cut(port, !port->cut && !random_below(random, 3));
	else if (!other->peer && other != port)
		link_connect(port, other, link_common_rate(port, other));
}

static void plug_in_a_loose_host(struct random *random)
{
	struct node_port *port = random_port(random);

	node_set_for_each(node, &sim.subnet->nodes)
		if (!node->sw && !node->ports[1].peer && !port->peer)
			link_connect(port, &node->ports[1], link_common_rate(port, port));
}

TEST(routes_survive_any_recabling)
{
	for (uint64_t seed = 0; seed < 12; seed++) {
		struct random random = { seed };
		bool written = seed % 3 == 0;

		sim_start(&sim, seed % 2 ? "fat-tree:3,4" : "torus:4,3,2", false);
		if (written)
			tables_write_back(&sim);
		for (int step = 0; step < 100; step++) {
			for (uint64_t n = random_below(&random, 3); n < 3; n++)
				change_at_random(&random);
			plug_in_a_loose_host(&random);
			sim_advance(&sim, 0);
			assert_true(tables_lead_everywhere(&sim));
			assert_true(written || !tables_have_credit_loop(&sim));
		}
		sim_stop(&sim);
	}
}

static uint32_t load[MAX_SWITCHES][MAX_PORTS];

/* Counts the pairs of hosts on each link out of a switch. */
static void measure_load(void)
{
	memset(load, 0, sizeof(load));
	for (uint16_t from = 1; sm()->by_lid[from]->number; from++) {
		for (uint16_t to = 1; sm()->by_lid[to]->number; to++) {
			for (struct node *node = sm()->by_lid[from]->peer->node; node->sw;) {
				uint8_t port = switch_route(node, to);

				load[node->switch_index][port]++;
				node = node->ports[port].peer->node;
			}
		}
	}
}

TEST(all_links_between_two_tiers_carry_the_same)
{
	static const char *const shapes[] = { "fat-tree:2,6", "fat-tree:3,8", "fat-tree:4,4",
					      "fat-tree:4,6", "fat-tree:5,4" };

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		uint32_t per_tier;

		sim_start(&sim, shapes[i], false);
		per_tier = switch_count() / (2U * (uint32_t)(shapes[i][9] - '0') - 1) * 2;
		measure_load();
		for (uint32_t s = 0; s < switch_count() - per_tier / 2; s++) {
			const struct node *node = sm()->switches[s];
			uint32_t expected = load[s - s % per_tier][node->port_count];

			for (uint8_t up = node->port_count / 2 + 1; up <= node->port_count; up++) {
				const struct node_port *peer = node->ports[up].peer;

				assert_int_equal(load[s][up], expected);
				assert_int_equal(load[peer->node->switch_index][peer->number],
						 expected);
			}
		}
		sim_stop(&sim);
	}
}

TEST(the_load_of_a_lost_link_is_spread_over_its_like)
{
	const uint32_t share = 8 * 120 / 7; /* 8 hosts talk to 120 others, over 7 links */

	sim_start(&sim, "fat-tree:2,16", false);
	cut(at("leaf1:9"), true);
	measure_load();
	for (uint8_t up = 10; up <= 16; up++) {
		const struct node_port *peer = at("leaf1:0")->node->ports[up].peer;

		assert_in_range(load[1][up], share - 8, share + 8);
		assert_in_range(load[peer->node->switch_index][peer->number], share - 8, share + 8);
	}
}

/* Four leaves with three hosts, and two cables to each of two spines, less the very first. */
static const char *tree_with_a_missing_cable(void)
{
	static char text[4096];
	FILE *file = fmemopen(text, sizeof(text), "w");

	for (int host = 0; host < 12; host++)
		fprintf(file, "Hca 1 \"h%d\"\n[1] \"leaf%d\"[%d]\n", host, host / 3, host % 3 + 1);
	for (int leaf = 0; leaf < 4; leaf++) {
		fprintf(file, "Switch 7 \"leaf%d\"\n", leaf);
		for (int host = 0; host < 3; host++)
			fprintf(file, "[%d] \"h%d\"[1]\n", host + 1, 3 * leaf + host);
		for (int up = !leaf; up < 4; up++)
			fprintf(file, "[%d] \"spine%d\"[%d]\n", 4 + up, up / 2,
				1 + 2 * leaf + up % 2);
	}
	for (int spine = 0; spine < 2; spine++) {
		fprintf(file, "Switch 8 \"spine%d\"\n", spine);
		for (int down = !spine; down < 8; down++)
			fprintf(file, "[%d] \"leaf%d\"[%d]\n", down + 1, down / 2,
				4 + 2 * spine + down % 2);
	}
	fclose(file);
	return scratch_text(text);
}

TEST(a_leaf_that_lacks_a_cable_has_one_host_on_each_of_the_others)
{
	sim_start(&sim, tree_with_a_missing_cable(), false);
	measure_load();
	for (uint8_t up = 5; up <= 7; up++) {
		const struct node_port *peer = at("leaf0:0")->node->ports[up].peer;

		assert_int_equal(load[peer->node->switch_index][peer->number], 9);
	}
}

static bool crosses(const struct tables *tables, const struct node *node, uint16_t lid,
		    const struct node_port *link)
{
	while (node && node_is_switch(node)) {
		const struct node_port *exit = &node->ports[tables_port(tables, node, lid)];

		if (exit == link || exit->peer == link)
			return true;
		node = exit->peer ? exit->peer->node : NULL;
	}
	return false;
}

/* Cuts a link, and returns how many routes to hosts have moved although they did not use it. */
static unsigned int needless_moves(struct node_port *link)
{
	struct tables before = tables_read(&sim);
	unsigned int count = 0;

	cut(link, true);
	for (uint32_t i = 0; i < switch_count(); i++) {
		const struct node *node = sm()->switches[i];

		for (uint16_t lid = 1; lid < before.lids; lid++)
			count += sm()->by_lid[lid] && sm()->by_lid[lid]->number &&
				 switch_route(node, lid) != tables_port(&before, node, lid) &&
				 !crosses(&before, node, lid, link);
	}
	free(before.ports);
	return count;
}

static unsigned int moves_since(const struct tables *before)
{
	unsigned int count = 0;

	for (uint32_t i = 0; i < switch_count(); i++)
		for (uint16_t lid = 1; lid < before->lids; lid++)
			count += switch_route(sm()->switches[i], lid) !=
				 tables_port(before, sm()->switches[i], lid);
	return count;
}

TEST(a_host_that_goes_or_comes_moves_only_its_own_routes)
{
	static const char *const shapes[] = { "fat-tree:2,8", "fat-tree:3,4", "torus:4,4,3" };

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		struct node_port *host, *outlet;
		struct tables before;

		sim_start(&sim, shapes[i], false);
		before = tables_read(&sim);
		host = at("h1:1");
		outlet = host->peer;
		link_disconnect(host);
		sim_advance(&sim, 0);
		assert_int_equal(moves_since(&before), switch_count());
		link_connect(host, outlet, link_common_rate(host, outlet));
		sim_advance(&sim, 0);
		assert_int_equal(moves_since(&before), 0);
		free(before.ports);
		sim_stop(&sim);
	}
}

TEST(a_link_that_goes_moves_only_the_routes_over_it_and_they_come_back)
{
	static const struct {
		const char *shape, *links[3];
	} cases[] = {
		{ "fat-tree:2,12", { "leaf0:7", "leaf0:9", "leaf3:8" } },
		{ "fat-tree:3,8", { "leaf0:5", "spine6:7", "core9:1" } },
		{ "torus:5,5,5", { "x1y1z1:1", "x3y4z1:3", "x2y1z0:5" } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct tables before;

		sim_start(&sim, cases[i].shape, false);
		before = tables_read(&sim);
		for (size_t j = 0; j < 3; j++)
			assert_int_equal(needless_moves(at(cases[i].links[j])), 0);
		assert_int_not_equal(moves_since(&before), 0);
		for (size_t j = 0; j < 3; j++)
			cut(at(cases[i].links[j]), false);
		assert_int_equal(moves_since(&before), 0);
		free(before.ports);
		sim_stop(&sim);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(the_judge_finds_a_credit_loop),
		SIM_TEST(no_shape_has_a_credit_loop_even_after_cuts),
		SIM_TEST(no_real_fabric_has_one),
		SIM_TEST(routes_survive_any_recabling),
		SIM_TEST(all_links_between_two_tiers_carry_the_same),
		SIM_TEST(the_load_of_a_lost_link_is_spread_over_its_like),
		SIM_TEST(a_leaf_that_lacks_a_cable_has_one_host_on_each_of_the_others),
		SIM_TEST(a_host_that_goes_or_comes_moves_only_its_own_routes),
		SIM_TEST(a_link_that_goes_moves_only_the_routes_over_it_and_they_come_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
