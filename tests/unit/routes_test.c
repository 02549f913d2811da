/* Routes, on records that are made by hand. interop/routes_test.sh has them on live subnets. */
#include <stdio.h>
#include <stdlib.h>

#include "../../src/routes/digraph.h"
#include "gsad/check/check.h"
#include "gsad/formats/load.h"
#include "gsad/routes/credit.h"
#include "gsad/routes/outage.h"
#include "gsad/util/array.h"
#include "gsad/util/random.h"
#include "gsad/wire/counter.h"
#include "support/test.h"

#define MAX_NODES 128
#define MLID LID_MULTICAST_BASE

static struct fabric fabric;
static struct host_set hosts;
static struct route_survey survey;

static struct fabric_port *at(const char *name)
{
	struct fabric_node *node;
	struct fabric_port *port;
	struct error error;

	assert_int_equal(fabric_find(&fabric, name, &node, &port, &error), 0);
	return port ? port : &node->ports[!fabric_is_switch(node)];
}

static void set_route(const struct fabric_port *exit, uint16_t lid)
{
	assert_int_equal(fabric_set_routes(fabric_node_of(&fabric, exit), lid, &exit->number, 1),
			 0);
}

static void drop_route(const char *node, const char *host)
{
	fabric_node_of(&fabric, at(node))->lft[at(host)->lid] = LFT_NO_PORT;
}

static void measure(const struct fabric_port *target, uint32_t distances[static MAX_NODES])
{
	memset(distances, 0, MAX_NODES * sizeof(*distances));
	distances[target->node] = 1;
	for (uint32_t distance = 1; distance < 16; distance++)
		fabric_for_each_node(node, &fabric)
			fabric_for_each_port(port, node)
				if (distances[node->index] == distance && port->peer_port &&
				    !distances[port->peer])
					distances[port->peer] = distance + 1;
}

/* Shortest ways, which the LID chooses among. */
static void route_to(const struct fabric_port *target)
{
	uint32_t distances[MAX_NODES];

	measure(target, distances);
	fabric_for_each_node(node, &fabric) {
		const struct fabric_port *nearer[NODE_MAX_PORTS] = { node->ports };
		unsigned int count = 0;

		fabric_for_each_port(port, node)
			if (port->peer_port && distances[port->peer] < distances[node->index])
				nearer[count++] = port;
		if (fabric_is_switch(node))
			set_route(nearer[count ? target->lid % count : 0], target->lid);
	}
}

static void route_all(void)
{
	fabric_for_each_node(node, &fabric)
		route_to(&node->ports[!fabric_is_switch(node)]);
}

static int finish(void **state UNUSED)
{
	route_survey_free(&survey);
	host_set_free(&hosts);
	fabric_free(&fabric);
	return 0;
}

static void start(const char *shape)
{
	struct error error;

	finish(NULL);
	assert_int_equal(fabric_load(&fabric, shape, NULL, &error), 0);
	assert_in_range(fabric.node_count, 1, MAX_NODES);
	fabric_for_each_node(node, &fabric) {
		node->ports[!fabric_is_switch(node)].lid = (uint16_t)(node->index + 1);
		fabric_for_all_ports(port, node)
			port->state = PORT_ACTIVE;
	}
	fabric.have |= PART_LFT | PART_MFT | PART_MEMBERS;
	route_all();
}

static void cut(struct fabric_port *port)
{
	struct fabric_port *peer = fabric_peer(&fabric, port);

	port->peer_port = peer->peer_port = 0;
	port->state = peer->state = PORT_DOWN;
}

static void choose(const char *list)
{
	struct error error;

	host_set_free(&hosts);
	assert_int_equal(host_set_parse(&hosts, list, &error), 0);
}

/* The findings of @check, and what it left out, a line for each. */
static const char *verdict(const char *check)
{
	const struct check_input input = { &fabric, .hosts = hosts.count ? &hosts : NULL };
	static char text[2048];
	FILE *out = fmemopen(text, sizeof(text), "w");
	struct check_result result;

	*text = '\0';
	assert_int_equal(check_fabric(&input, &result), 0);
	for (size_t i = 0; i < result.findings.count; i++) {
		const struct finding *finding = result.findings.items[i];

		if (!strcmp(finding->check, check))
			fprintf(out, "%s: %s\n", severity_name(finding->severity), finding->text);
	}
	for (size_t i = 0; i < result.omission_count; i++)
		if (!strcmp(result.omissions[i].check, check) && result.omissions[i].part)
			fprintf(out, "not %s\n", result.omissions[i].part);
	fclose(out);
	check_result_free(&result);
	return text;
}

struct slow_survey {
	uint64_t ends[ROUTE_UNKNOWN + 1];
	uint64_t routes[MAX_NODES][8];
	uint64_t turns[MAX_NODES][8];
};

/* One route, with nothing but the record. */
static enum route_end follow(const struct fabric_port *from, const struct fabric_port *to,
			     const struct fabric_port **exits, uint32_t *count)
{
	for (exits[0] = from, *count = 1; *count < MAX_NODES; ++*count) {
		const struct fabric_port *entry = fabric_peer(&fabric, exits[*count - 1]);
		const struct fabric_node *node = entry ? fabric_node_of(&fabric, entry) : NULL;
		uint8_t number;

		if (!node || !fabric_is_switch(node))
			return !node ? ROUTE_DEAD_PORT : entry == to ? ROUTE_ARRIVES : ROUTE_STRAYS;
		number = fabric_route(node, to->lid);
		if (!number || number > node->port_count)
			return ROUTE_NO_ENTRY;
		exits[*count] = &node->ports[number];
	}
	return ROUTE_LOOPS;
}

static void add_route(struct slow_survey *slow, const struct fabric_port *from,
		      const struct fabric_port *to)
{
	const struct fabric_port *exits[MAX_NODES];
	uint32_t count;
	enum route_end end = follow(from, to, exits, &count);

	slow->ends[end]++;
	for (uint32_t i = 0; i < count; i++)
		slow->routes[exits[i]->node][exits[i]->number]++;
	for (uint32_t i = 1; end == ROUTE_ARRIVES && i + 2 < count; i++)
		slow->turns[exits[i]->node][exits[i]->number] |= BIT(exits[i + 1]->number);
}

static void compare_with_each_route(uint64_t *ends)
{
	struct slow_survey slow = { 0 };

	assert_int_equal(route_survey_make(&survey, &fabric, NULL), 0);
	fabric_for_each_node(from, &fabric)
		fabric_for_each_node(to, &fabric)
			if (from != to && fabric_is_host(from) && fabric_is_host(to))
				add_route(&slow, &from->ports[1], &to->ports[1]);
	for (enum route_end end = 0; end <= ROUTE_UNKNOWN; end++) {
		assert_int_equal(survey.ends[end], slow.ends[end]);
		ends[end] += slow.ends[end];
	}
	fabric_for_each_node(node, &fabric) {
		fabric_for_each_port(port, node) {
			const struct channel_use *use = route_use(&survey, port);

			assert_int_equal(use->turns[0], slow.turns[node->index][port->number]);
			if (!slow.ends[ROUTE_LOOPS])
				assert_int_equal(use->routes,
						 slow.routes[node->index][port->number]);
		}
	}
}

TEST(the_survey_agrees_with_following_each_route)
{
	uint64_t ends[ROUTE_UNKNOWN + 1] = { 0 };
	struct random random = { 1 };

	for (int round = 0; round < 60; round++) {
		start(round % 2 ? "torus:3,3,2" : "fat-tree:3,4");
		if (round % 3 == 0)
			cut(at(round % 2 ? "x0y0z0:1" : "leaf1:3"));
		for (int changes = round / 2; changes;) {
			struct fabric_node *node =
				&fabric.nodes[random_below(&random, fabric.node_count)];
			uint64_t lid = 1 + random_below(&random, fabric.node_count);

			if (fabric_is_switch(node) && changes--)
				node->lft[lid] =
					(uint8_t)random_below(&random, node->port_count + 2);
		}
		compare_with_each_route(ends);
	}
	for (enum route_end end = ROUTE_ARRIVES; end < ROUTE_UNKNOWN; end++)
		assert_true(ends[end]);
}

static void close_transitively(uint32_t *reach, uint32_t count)
{
	for (uint32_t via = 0; via < count; via++)
		for (uint32_t from = 0; from < count; from++)
			reach[from] |= reach[from] & BIT(via) ? reach[via] : 0;
}

TEST(cycles_are_found_in_any_graph)
{
	enum {
		VERTICES = 20
	};
	struct random random = { 2 };

	for (uint32_t round = 0; round < 400; round++) {
		uint32_t arcs[VERTICES] = { 0 }, reach[VERTICES];
		struct digraph graph = { 0 };
		bool cyclic = false;

		for (uint32_t i = 0; i < round % 40; i++) {
			uint32_t from = (uint32_t)random_below(&random, VERTICES);
			uint32_t to = (from + 1 + (uint32_t)random_below(&random, VERTICES - 1)) %
				      VERTICES;

			assert_int_equal(digraph_add(&graph, from, to), 0);
			arcs[from] |= 1U << to;
		}
		close_transitively(memcpy(reach, arcs, sizeof(reach)), VERTICES);
		assert_int_equal(digraph_find_cycles(&graph, VERTICES), 0);
		for (uint32_t i = 0; i < graph.arc_count; i++) {
			struct arc arc = graph.arcs[i];

			assert_int_equal(digraph_cycles_through(&graph, arc.from, arc.to),
					 reach[arc.to] >> arc.from & 1);
			cyclic |= reach[arc.to] >> arc.from & 1;
		}
		assert_int_equal(graph.cycle_length > 0, cyclic);
		for (uint32_t i = 0; i < graph.cycle_length; i++)
			assert_true(arcs[graph.cycle[i]] &
				    BIT(graph.cycle[(i + 1) % graph.cycle_length]));
		digraph_free(&graph);
	}
}

TEST(each_cause_of_failing_routes_is_one_finding)
{
	start("fat-tree:2,4");
	assert_string_equal(verdict("route"), "");
	fabric_for_each_node(node, &fabric)
		if (fabric_is_switch(node))
			drop_route(node->description, "h5");
	assert_string_equal(verdict("route"),
			    "error: there is no route to h5 at leaf0, leaf1, leaf2 "
			    "and leaf3 (7 of 56 routes fail)\nnot load\n");
	fabric_node_of(&fabric, at("leaf1"))->lft_size = 0;
	assert_string_equal(
		verdict("route"),
		"error: there is no route to 8 hosts at leaf1 (26 of 56 routes fail)\n"
		"error: there is no route to h5 at leaf0, leaf2 and leaf3 (5 of 56 routes "
		"fail)\nnot load\n");

	start("fat-tree:2,4");
	set_route(at("leaf0:3"), at("h7")->lid);
	set_route(at("leaf1:3"), at("h7")->lid);
	set_route(at("leaf2:3"), at("h7")->lid);
	set_route(at("spine0:2"), at("h7")->lid);
	assert_string_equal(verdict("route"),
			    "error: routes to h7 run in a forwarding loop: leaf1:3 > "
			    "spine0:2 > leaf1 (6 of 56 routes fail)\nnot load\n");

	start("fat-tree:2,4");
	set_route(at("leaf3:1"), at("h7")->lid);
	assert_string_equal(verdict("route"), "error: routes to h7 end at the wrong host, through "
					      "leaf3:1 (7 of 56 routes fail)\nnot load\n");

	start("fat-tree:2,4");
	fabric_for_each_port(port, fabric_node_of(&fabric, at("spine0")))
		cut(port);
	assert_non_null(strstr(verdict("route"),
			       "error: routes to 4 hosts lead into links that are "
			       "not Active: leaf0:3, leaf1:3, leaf2:3 and leaf3:3 ("));
}

static void went_down(struct fabric_port *port)
{
	struct counts counts = { 0 };

	counts_set(&counts, COUNTER_LINK_DOWNED, 1, UINT8_MAX);
	assert_int_equal(fabric_set_counters(port, &counts), 0);
	fabric.have |= PART_COUNTERS;
}

TEST(what_other_checks_explain_is_no_finding)
{
	start("fat-tree:2,4");
	at("leaf1:3")->state = at("spine0:2")->state = PORT_INIT;
	assert_string_equal(verdict("route"), "not load\n");
	assert_non_null(strstr(verdict("state"), "; routes fail there\n"));

	at("leaf1:4")->state = at("spine1:2")->state = PORT_INIT;
	drop_route("leaf0", "h2");
	drop_route("leaf1", "h7");
	assert_string_equal(verdict("route"), "not load\n");

	start("fat-tree:2,4");
	cut(at("leaf1:3"));
	went_down(at("leaf1:3"));
	went_down(at("spine0:2"));
	assert_string_equal(verdict("route"), "not load\n");

	start("fat-tree:2,4");
	at("h1")->lid = at("h6")->lid;
	assert_string_equal(verdict("route"), "");

	start("fat-tree:2,4");
	fabric_node_of(&fabric, at("spine1"))->have &= (uint16_t)~PART_LFT;
	fabric_node_of(&fabric, at("spine1"))->lft_size = 0;
	assert_string_equal(verdict("route"), "not some routes\nnot load\n");
}

static void route_leaf0_through_spine0(void)
{
	fabric_for_each_node(node, &fabric)
		if (fabric_is_host(node) && node->ports[1].peer != at("leaf0")->node)
			set_route(at("leaf0:5"), node->ports[1].lid);
}

TEST(uneven_load_is_judged_among_like_uplinks)
{
	start("fat-tree:2,8");
	route_leaf0_through_spine0();
	assert_string_equal(
		verdict("route"),
		"warning: uneven load on the uplinks of leaf0: leaf0:5 carries 112 routes, "
		"where an even share is 28 and the least is 0\n");
	choose("h[8-20]");
	assert_string_equal(verdict("route"), "");
	host_set_free(&hosts);
	fabric_node_of(&fabric, at("leaf0"))->adaptive = true;
	assert_string_equal(verdict("route"), "not adaptive routes\n");

	start("fat-tree:2,8");
	fabric_for_each_port(host, fabric_node_of(&fabric, at("leaf0")))
		fabric_for_each_port(down, fabric_node_of(&fabric, at("spine0")))
			if (host->number <= 4 && down->number > 1)
				set_route(fabric_peer(&fabric, down),
					  fabric_peer(&fabric, host)->lid);
	assert_non_null(strstr(verdict("route"), "uplinks of leaf0: spine0:1 carries 112 routes"));

	/* Now only spine0 leads to most leaves. */
	start("fat-tree:2,8");
	fabric_for_each_node(node, &fabric)
		if (!strncmp(node->description, "leaf", 4) && node->description[4] > '1')
			for (int port = 6; port <= 8; port++)
				cut(&node->ports[port]);
	route_all();
	assert_string_equal(verdict("route"), "");
}

TEST(only_the_links_of_a_job_are_judged)
{
	const struct link_rate slow = { WIDTH_1X, SPEED_SDR };
	struct error error;

	start("fat-tree:2,4");
	set_route(at("leaf0:3"), at("h2")->lid);
	set_route(at("leaf1:3"), at("h0")->lid);
	drop_route("leaf0", "h7");
	fabric_for_each_node(node, &fabric)
		fabric_for_each_port(port, node)
			fabric_port_support(port, port->rate);
	fabric_connect(at("leaf0:4"), at("spine1:1"), slow);
	fabric_connect(at("h1"), at("leaf0:2"), slow);
	snprintf(fabric_node_of(&fabric, at("h2"))->description, NODE_DESCRIPTION_SIZE,
		 "H2.lab mlx5_0");

	choose("h[0,2]");
	assert_string_equal(verdict("rate"), "");
	assert_string_equal(verdict("route"), "not load\n");
	set_route(at("leaf1:4"), at("h0")->lid);
	assert_non_null(strstr(verdict("rate"), "spine1:1"));
	choose("h1");
	assert_non_null(strstr(verdict("rate"), "h1:1"));
	assert_null(strstr(verdict("rate"), "spine1:1"));
	choose("h0,h7");
	assert_non_null(strstr(verdict("route"), "no route to h7 at leaf0 (1 of 2 routes fail)"));

	/* Any link between switches may be theirs. */
	choose("h[4,6]");
	assert_string_equal(verdict("rate"), "");
	fabric_node_of(&fabric, at("leaf2"))->adaptive = true;
	assert_non_null(strstr(verdict("rate"), "spine1:1"));

	choose("h[6-9],leaf0");
	assert_int_equal(host_set_require(&hosts, &fabric, NULL, &error), -ENOENT);
	assert_non_null(strstr(error.text, " h[8-9],leaf0:"));
}

static void map_sls(const uint8_t table[static SL2VL_SIZE])
{
	fabric_for_each_node(node, &fabric)
		fabric_for_each_port(port, node)
			for (uint8_t in = 0; in <= node->port_count; in++)
				assert_int_equal(fabric_set_sl2vl(&fabric, port, in, table), 0);
}

static uint32_t ask(enum credit_evidence evidence)
{
	route_survey_free(&survey);
	assert_int_equal(route_survey_make(&survey, &fabric, NULL), 0);
	fabric.path_count = 0;
	assert_int_equal(
		credit_loop_questions(&survey, evidence, &fabric.paths, &fabric.path_count), 0);
	for (uint32_t i = 0; i < fabric.path_count; i++)
		fabric.paths[i].sl = 0;
	return fabric.path_count;
}

/* On a ring of five, only the ten routes of two hops use one link after another. */
TEST(a_credit_loop_depends_on_sls_and_vls)
{
	static const uint8_t apart[SL2VL_SIZE] = { 0x01 }, together[SL2VL_SIZE] = { 0x22 };

	start("fat-tree:3,4");
	assert_string_equal(verdict("credit-loop"), "");
	assert_int_equal(ask(EVIDENCE_OF_ALL), 0);

	start("torus:5,1,1");
	assert_non_null(strstr(verdict("credit-loop"), "warning: there is a credit loop unless"));
	assert_int_equal(ask(EVIDENCE_OF_ONE), 5);
	assert_non_null(strstr(verdict("credit-loop"), "VLs of 10 of the 10 routes"));
	map_sls(apart);
	assert_string_equal(
		verdict("credit-loop"),
		"error: a credit loop on VL 0 can deadlock the fabric: x0y0z0:1 > x1y0z0:1 > "
		"x2y0z0:1 > x3y0z0:1 > x4y0z0:1\n");
	fabric.paths[0].sl = 1;
	assert_non_null(strstr(verdict("credit-loop"), "VLs of 5 of the 10 routes"));

	assert_int_equal(ask(EVIDENCE_OF_ALL), 10);
	for (uint32_t i = 0; i < fabric.path_count; i++)
		fabric.paths[i].sl = fabric.paths[i].dlid == at("h0")->lid;
	assert_string_equal(verdict("credit-loop"), "");
	map_sls(together);
	assert_non_null(strstr(verdict("credit-loop"), "error: a credit loop on VL 2"));
}

static void set_multicast(const char *node, uint16_t mask)
{
	assert_int_equal(fabric_set_multicast(fabric_node_of(&fabric, at(node)), MLID, 0, mask), 0);
}

static void join(const char *host)
{
	struct fabric_member *member = array_append(fabric.members, fabric.member_count);

	assert_non_null(member);
	*member = (struct fabric_member){ MLID, at(host)->lid };
}

TEST(multicast_trees_must_be_whole_and_trees)
{
	start("fat-tree:2,4");
	join("h0");
	assert_string_equal(verdict("route"), "");
	set_multicast("leaf0", BIT(1) | BIT(2) | BIT(3));
	set_multicast("leaf1", BIT(1) | BIT(3));
	set_multicast("spine0", BIT(1) | BIT(2) | BIT(3)); /* the last leads to no member */
	join("h2");
	assert_string_equal(verdict("route"), "");

	set_multicast("leaf1", BIT(1));
	assert_string_equal(verdict("route"),
			    "error: the multicast tree of MLID 0xc000 misses h2:1; "
			    "it stops at leaf1:3\n");
	set_multicast("leaf1", BIT(3));
	assert_string_equal(verdict("route"),
			    "error: the multicast tree of MLID 0xc000 misses h2:1; "
			    "it stops at leaf1:1\n");
	set_multicast("leaf0", BIT(1) | BIT(3) | BIT(4));
	set_multicast("leaf1", BIT(1) | BIT(3) | BIT(4));
	set_multicast("spine1", BIT(1) | BIT(2));
	assert_string_equal(verdict("route"),
			    "error: the multicast tree of MLID 0xc000 has a loop, "
			    "which closes at leaf1:4\n");
}

/* A character for each host: it loses nothing (.), bandwidth (b) or its path (P). */
static const char *losses_without(const struct fabric_port *lost)
{
	static char losses[MAX_NODES];
	struct outage_node *outage;
	struct tiers tiers;
	size_t count = 0;

	assert_int_equal(tiers_find(&tiers, &fabric), 0);
	outage = outage_predict(&fabric, &tiers, lost);
	assert_non_null(outage);
	fabric_for_each_node(node, &fabric)
		if (fabric_is_host(node))
			losses[count++] = ".bP"[outage[node->index].loss];
	losses[count] = '\0';
	free(outage);
	tiers_free(&tiers);
	return losses;
}

TEST(an_outage_costs_the_hosts_below_it)
{
	start("fat-tree:3,4");
	assert_string_equal(losses_without(at("h1:1")), ".P..............");
	assert_string_equal(losses_without(at("leaf1")), "..PP............");
	assert_string_equal(losses_without(at("leaf1:3")), "..bb............");
	assert_string_equal(losses_without(at("spine0:3")), "bbbb............");
	assert_string_equal(losses_without(at("core0")), "bbbbbbbbbbbbbbbb");
	cut(at("leaf1:4"));
	assert_string_equal(losses_without(at("spine0")), "bbPP............");

	start("torus:5,1,1");
	assert_string_equal(losses_without(at("x2y0z0")), ".bPb.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_survey_agrees_with_following_each_route),
		cmocka_unit_test(cycles_are_found_in_any_graph),
		cmocka_unit_test(each_cause_of_failing_routes_is_one_finding),
		cmocka_unit_test(what_other_checks_explain_is_no_finding),
		cmocka_unit_test(uneven_load_is_judged_among_like_uplinks),
		cmocka_unit_test(only_the_links_of_a_job_are_judged),
		cmocka_unit_test(a_credit_loop_depends_on_sls_and_vls),
		cmocka_unit_test(multicast_trees_must_be_whole_and_trees),
		cmocka_unit_test(an_outage_costs_the_hosts_below_it),
	};

	return cmocka_run_group_tests(tests, NULL, finish);
}
