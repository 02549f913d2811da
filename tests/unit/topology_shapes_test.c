#include <stdlib.h>

#include "support/topology_load.h"

static uint32_t find(const char *description)
{
	uint32_t i = 0;

	while (strcmp(topology.nodes[i].description, description) != 0)
		assert_true(++i < topology.node_count);
	return i;
}

static const char *neighbour(const char *description, uint8_t port)
{
	const struct fabric_port *near = &topology.nodes[find(description)].ports[port];

	return near->peer_port ? topology.nodes[near->peer].description : "";
}

/* Counts the ways from a switch down to a host. Lower tiers have lower indexes. */
static unsigned int ways_down(uint32_t from, uint32_t host)
{
	unsigned int *ways = calloc(from + 1, sizeof(*ways)), total;

	assert_non_null(ways);
	ways[host] = 1;
	for (uint32_t i = host + 1; i <= from; i++) {
		for (unsigned int port = 1; port <= topology.nodes[i].port_count; port++) {
			if (topology.nodes[i].ports[port].peer < i)
				ways[i] += ways[topology.nodes[i].ports[port].peer];
		}
	}
	total = ways[from];
	free(ways);
	return total;
}

TEST(shapes_have_their_sizes)
{
	static const struct {
		const char *shape;
		unsigned int hosts, switches, links;
	} cases[] = {
		{ "fat-tree:1,5", 5, 1, 5 },
		{ "fat-tree:2,2", 2, 3, 4 },
		{ "fat-tree:2,36", 648, 54, 2 * 648 },
		{ "fat-tree:3,36", 11664, 1620, 3 * 11664 },
		{ "fat-tree:3,56", 43904, 47824 - 43904, 3 * 43904 },
		{ "torus:1,1,1", 1, 1, 1 },
		{ "torus:2,1,1", 2, 2, 2 + 2 },
		{ "Torus:3, 4, 5", 60, 60, 60 + 60 * 6 / 2 },
		{ "tofu:2,3,4", 288, 288, 288 + 288 * 10 / 2 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		load(cases[i].shape);
		assert_int_equal(topology.node_count, cases[i].hosts + cases[i].switches);
		assert_int_equal(topology.nodes[cases[i].hosts - 1].type, NODE_ADAPTER);
		assert_int_equal(topology.nodes[cases[i].hosts].type, NODE_SWITCH);
		assert_int_equal(link_count(), cases[i].links);
		assert_string_equal(topology.nodes[topology.origin].description, "h0");
		assert_string_equal(warnings.text, "");
	}
}

TEST(each_top_switch_has_one_way_to_each_host)
{
	load("fat-tree:4,6");
	for (uint32_t top = find("tier4-0"); top < topology.node_count; top++) {
		for (uint32_t host = 0; host < find("leaf0"); host++)
			assert_int_equal(ways_down(top, host), 1);
	}
}

TEST(a_shape_takes_a_rate)
{
	load("fat-tree:2,4");
	assert_string_equal(rate_of(0, 1), "4xHDR");
	load("fat-tree:2,4,fdr10");
	assert_string_equal(rate_of(find("spine1"), 4), "4xFDR10");
	load("torus:2,2,2,2xNDR");
	assert_string_equal(rate_of(0, 1), "2xNDR");
}

TEST(tofu_has_ten_neighbours_and_a_host)
{
	static const char *const expected[] = {
		"x1y0z0a0b0c0", "x2y0z0a0b0c0", "x0y1z0a0b0c0", "x0y3z0a0b0c0",
		"x0y0z1a0b0c0", "x0y0z4a0b0c0", "x0y0z0a1b0c0", "x0y0z0a0b1c0",
		"x0y0z0a0b2c0", "x0y0z0a0b0c1", "h0",
	};

	load("tofu:3,4,5");
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_string_equal(neighbour("x0y0z0a0b0c0", (uint8_t)(i + 1)), expected[i]);
}

TEST(a_ring_of_one_has_no_cable)
{
	load("torus:3,1,2");
	assert_string_equal(neighbour("x2y0z1", 1), "x0y0z1");
	assert_string_equal(neighbour("x2y0z1", 3), "");
	assert_string_equal(neighbour("x2y0z1", 5), "x2y0z0");
	assert_string_equal(neighbour("x2y0z1", 6), "x2y0z0");
}

TEST(a_ring_too_long_to_discover_gets_a_warning)
{
	load("torus:124,1,1");
	assert_non_null(strstr(warnings.text, "64 hops apart"));
}

TEST(bad_shapes_are_refused_by_name)
{
	static const char *const cases[][2] = {
		{ "fat-tree:3,64",
		  "65536 hosts and 5120 switches are over the limit of 49151 LIDs" },
		{ "fat-tree:16,254", "limit of 49151 LIDs" },
		{ "torus:4294967295,4294967295,4294967295", "limit of 49151 LIDs" },
		{ "tofu:99999999999999999999,1,1", "limit of 49151 LIDs" },
		{ "fat-tree:2,256", "limit of 254 ports" },
		{ "fat-tree:17,2", "limit of 16" },
		{ "fat-tree:2,5", "RADIX must be even" },
		{ "fat-tree:2", "expected fat-tree:LEVELS,RADIX[,RATE]" },
		{ "fat-tree", "expected fat-tree:LEVELS,RADIX[,RATE]" },
		{ "torus:2,0,2", "expected torus:X,Y,Z[,RATE]" },
		{ "fat-tree:2,4,3xHDR", "a rate such as 4xHDR" },
		{ "fattree:2,4", "no such file or shape; the shapes are fat-tree:" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		if (!strstr(try_load(cases[i][0]), cases[i][1]))
			fail_msg("%s gave: %s", cases[i][0], error.text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(shapes_have_their_sizes),
		cmocka_unit_test(each_top_switch_has_one_way_to_each_host),
		cmocka_unit_test(a_shape_takes_a_rate),
		cmocka_unit_test(tofu_has_ten_neighbours_and_a_host),
		cmocka_unit_test(a_ring_of_one_has_no_cable),
		cmocka_unit_test(a_ring_too_long_to_discover_gets_a_warning),
		cmocka_unit_test(bad_shapes_are_refused_by_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
