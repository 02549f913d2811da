/* The index of names leaves out no node that fits, and nearly all that do not. */
#include "gsad/node/name_index.h"

#include <stdio.h>

#include "support/scenario.h"
#include "support/scratch.h"

static const char net[] =
	"switchguid=0x100\nSwitch 8 \"S-1\" # \"MF0;Top Left:SX6036/U1\" enhanced port 0 lid 1\n"
	"[1] \"a\"[1]\n[2] \"b\"[1]\n[3] \"c\"[1]\n[4] \"d\"[1]\n[5] \"e\"[1]\n[6] \"e\"[2]\n\n"
	"caguid=0x200\nCa 1 \"a\" # \"gpu1 mlx5_0\"\n\n"
	"caguid=0x300\nCa 1 \"b\" # \"GPU1 mlx5_1 \"\n\n"
	"caguid=0x400\nCa 1 \"c\" # \"odd:1\"\n\n"
	"caguid=0x500\nCa 1 \"d\" # \"tab\\x09bed\"\n\n"
	"caguid=0x600\nCa 2 \"e\" # \"odd\"\n";

static bool fits(const struct node *node, const char *name)
{
	struct name_search search;

	name_search_start(&search, name, NAME_NODE_OR_PORT);
	node_for_each_end_port(port, (struct node *)node)
		name_search_offer(&search, &(struct name_candidate){
						   .node_guid = node->guid,
						   .port_guid = port->guid,
						   .description = node->description,
						   .identifier = node->identifier,
						   .lid = port_lid(port),
					   });
	return search.count;
}

/* Returns how many nodes the index gives. */
static unsigned int assert_complete(const char *name)
{
	struct name_search search;
	struct name_cursor cursor;
	unsigned int given = 0, fitting = 0;
	const struct node *next;

	name_search_start(&search, name, NAME_NODE_OR_PORT);
	cursor = name_cursor_for_search(&sim.subnet->nodes, &search);
	next = name_cursor_next(&cursor);
	node_set_for_each(node, &sim.subnet->nodes) {
		fitting += fits(node, name);
		if (node != next) {
			assert_false(fits(node, name));
			continue;
		}
		given++;
		next = name_cursor_next(&cursor);
	}
	assert_null(next);
	assert_int_not_equal(fitting, 0);
	return given;
}

TEST(every_kind_of_name_is_found)
{
	static const char *const names[] = {
		"top left",    "MF0;Top Left:SX6036/U1",
		"S-1:3",       "gpu1",
		"Gpu1 mlx5_1", "odd:1",
		"e:2",	       "tab\\x09bed",
		"1",	       "3:1",
		"0x100",       "0x600:2",
		"0x602",       "fe80::401",
	};

	sim_start(&sim, scratch_text(net), false);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_complete(names[i]);
	sim_fault(&sim, "node guid a 0x300");
	sim_fault(&sim, "node guid e:2 0x777");
	assert_in_range(assert_complete("0x300"), 2, 6);
	assert_complete("0x777");
	sim_stop(&sim);
}

TEST(a_search_looks_at_few_of_many_nodes)
{
	unsigned int given = 0;
	char name[32];

	sim_start(&sim, "fat-tree:3,12", true);
	for (unsigned int host = 0; host < 400; host += 8) {
		snprintf(name, sizeof(name), "h%u:1", host);
		given += assert_complete(name);
	}
	assert_in_range(given, 50, 50 * 20);
	sim_stop(&sim);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kind_of_name_is_found),
		cmocka_unit_test(a_search_looks_at_few_of_many_nodes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
