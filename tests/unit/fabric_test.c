/* The record of a fabric, and the names that find a node in it. */
#include <stdio.h>

#include "gsad/fabric/fabric.h"
#include "support/test.h"

static struct fabric fabric;

static struct fabric_node *add(enum node_type type, const char *description, uint16_t lid)
{
	struct fabric_node *node = fabric_add_node(&fabric, type, type == NODE_SWITCH ? 36 : 2);

	assert_non_null(node);
	node->guid = 0x1000 + 0x10 * node->index;
	snprintf(node->description, sizeof(node->description), "%s", description);
	fabric_for_each_end_port(port, node) {
		port->guid = node->guid + port->number;
		port->lid = lid++;
	}
	return node;
}

static int set_up(void **state UNUSED)
{
	add(NODE_ADAPTER, "stage97 mlx4_0", 1);
	add(NODE_SWITCH, "MF0;ib5:SX6036/U1", 3);
	add(NODE_ADAPTER, "gpu1 mlx5_0", 4);
	add(NODE_ADAPTER, "gpu1 mlx5_1", 6);
	add(NODE_SWITCH, "stage97", 8);
	add(NODE_SWITCH, "4", 16)->ports[0].lmc = 2;
	add(NODE_ADAPTER, "caf\xe9:7  ", 20)->identifier = strdup("H-1");
	add(NODE_ADAPTER, "Stage97", 22)->name = strdup("rack 3");
	return fabric_index(&fabric);
}

static int tear_down(void **state UNUSED)
{
	fabric_free(&fabric);
	return 0;
}

/* "NODE" or "NODE:PORT", by number; or the error. */
static const char *find(const char *name)
{
	static struct error answer;
	struct fabric_node *node;
	struct fabric_port *port;

	if (fabric_find(&fabric, name, &node, &port, &answer))
		return answer.text;
	error_format(&answer, "%u", node->index);
	if (port)
		error_format(&answer, "%u:%u", node->index, port->number);
	return answer.text;
}

TEST(every_name_finds_its_node)
{
	static const char *const cases[][2] = {
		{ "stage97 mlx4_0", "0" },
		{ "stage97", "4" },
		{ "Stage97", "7" },
		{ "GPU1 mlx5_1", "3" },
		{ "ib5", "1" },
		{ "IB5:36", "1:36" },
		{ "ib5:0", "1:0" },
		{ "MF0;ib5:SX6036/U1", "1" },
		{ "MF0;ib5:SX6036/U1:2", "1:2" },
		{ "0x1020", "2" },
		{ "0000000000001022", "2:2" },
		{ "5", "2:2" },
		{ "4", "5" },
		{ "19", "5" },
		{ "0x3:7", "1:7" },
		{ "caf\\xe9:7", "6" },
		{ "caf\xe9:7:1", "6:1" },
		{ "H-1", "6" },
		{ "rack 3:2", "7:2" },
		{ "", "no node is called \"\": the name is wrong, or the node is cut off" },
		{ "stage",
		  "no node is called \"stage\": the name is wrong, or the node is cut off" },
		{ "h9:1", "no node is called \"h9\": the name is wrong, or the node is cut off" },
		{ "ib5:37", "\"ib5\" has no port 37; its last is 36" },
		{ "H-1:0", "\"H-1\" has no port 0; its last is 2" },
		{ "gpu1",
		  "2 nodes are called \"gpu1\"; choose one: 0x0000000000001020 \"gpu1 mlx5_0\", 0x0000000000001030 \"gpu1 mlx5_1\"" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(find(cases[i][0]), cases[i][1]);
	assert_ptr_equal(fabric_node_by_guid(&fabric, 0x1032), &fabric.nodes[3]);
}

TEST(tables_grow_and_hold_nothing_else)
{
	static const uint8_t plain[SL2VL_SIZE] = { 0x01 }, turn[SL2VL_SIZE] = { 0x23 };
	struct fabric_node *node = &fabric.nodes[1];
	struct fabric_port *port = &node->ports[2];

	assert_int_equal(fabric_set_routes(node, LID_UNICAST_MAX, (uint8_t[]){ 7 }, 1), 0);
	assert_int_equal(fabric_route(node, LID_UNICAST_MAX), 7);
	assert_int_equal(fabric_route(node, 1), LFT_NO_PORT);
	assert_int_equal(fabric_route(node, LID_MULTICAST_BASE), LFT_NO_PORT);

	assert_int_equal(fabric_set_multicast(node, 0xc005, 2, 0x10), 0);
	assert_true(fabric_multicasts(node, 0xc005, 36));
	assert_false(fabric_multicasts(node, 0xc004, 36) || fabric_multicasts(node, 0xc006, 36));

	assert_int_equal(fabric_set_sl2vl(&fabric, port, 1, plain), 0);
	assert_int_equal(fabric_set_sl2vl(&fabric, port, 36, turn), 0);
	assert_int_equal(fabric_port_vl(port, 35, 1), 1);
	assert_int_equal(fabric_port_vl(port, 36, 1), 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_name_finds_its_node),
		cmocka_unit_test(tables_grow_and_hold_nothing_else),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
