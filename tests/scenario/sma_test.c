/* The SMA's statuses, tables and state machines. */
#include "gsad/node/link.h"
#include "gsad/node/switch.h"
#include "gsad/node/tables.h"
#include "gsad/wire/notice.h"
#include "support/scenario.h"

static int status_at(const char *to, uint8_t method, uint16_t attribute, uint32_t modifier)
{
	return status_of(smp("h0:1", to, method, attribute, modifier));
}

TEST(refusals_have_the_right_status)
{
	struct sim_message request;

	sim_start(&sim, "fat-tree:2,4", false);
	request = smp("h0:1", "h1:1", GET, UMAD_SM_ATTR_NODE_INFO, 0);
	request.header.class_version = 2;
	assert_int_equal(status_of(request), 0x0004);
	request.header.class_version = 1;
	request.header.base_version = 2;
	assert_int_equal(status_of(request), 0x0004);
	assert_int_equal(status_at("h1:1", UMAD_METHOD_REPORT, UMAD_SM_ATTR_NODE_INFO, 0), 0x0008);
	assert_int_equal(status_at("h1:1", 0x7f, UMAD_SM_ATTR_NODE_INFO, 0), 0x0008);
	assert_int_equal(status_at("h1:1", SET, UMAD_SM_ATTR_NODE_INFO, 0), 0x000c);
	assert_int_equal(status_at("h1:1", GET, 0x7777, 0), 0x000c);
	assert_int_equal(status_at("h1:1", GET, UMAD_SM_ATTR_SWITCH_INFO, 0), 0x000c);
	assert_int_equal(status_at("h1:1", GET, UMAD_SM_ATTR_SM_INFO, 0), 0x000c);

	request = sim_directed(&sim, at("h0:1"), "1", GET, 0x7777, 0);
	assert_non_null(sim_ask(&sim, &request));
	assert_int_equal(be16toh(sim_last(&sim)->header.status), 0x800c);
}

TEST(modifiers_are_checked)
{
	static const struct {
		const char *to;
		uint16_t attribute;
		uint32_t last_good, first_bad;
	} cases[] = {
		{ "h1:1", UMAD_SM_ATTR_NODE_DESC, 0, 1 },
		{ "h1:1", UMAD_SM_ATTR_PORT_INFO, 0x80000001, 2 },
		{ "h1:1", UMAD_SM_ATTR_GUID_INFO, 0, 1 },
		{ "h1:1", UMAD_SM_ATTR_PKEY_TABLE, 3, 4 },
		{ "leaf0:0", UMAD_SM_ATTR_PORT_INFO, 4, 5 },
		{ "leaf0:0", UMAD_SM_ATTR_PORT_INFO, 4, 0x104 },
		{ "leaf0:0", UMAD_SM_ATTR_PORT_INFO_EXT, 4, 5 },
		{ "leaf0:0", UMAD_SM_ATTR_MLNX_EXT_PORT_INFO, 4, 5 },
		{ "leaf0:0", UMAD_SM_ATTR_PKEY_TABLE, 0x40000, 0x50000 },
		{ "leaf0:0", UMAD_SM_ATTR_PKEY_TABLE, 0x40000, 0x40001 },
		{ "leaf0:0", UMAD_SM_ATTR_SLVL_TABLE, 0x0404, 0x0504 },
		{ "leaf0:0", UMAD_SM_ATTR_SLVL_TABLE, 0x0404, 0xffff },
		{ "leaf0:0", UMAD_SM_ATTR_VL_ARB_TABLE, 0x30004, 0x20004 },
		{ "leaf0:0", UMAD_SM_ATTR_LINEAR_FT, 767, 768 },
		{ "leaf0:0", UMAD_SM_ATTR_MCAST_FT, 127, 128 },
		{ "leaf0:0", UMAD_SM_ATTR_MCAST_FT, 0, 0x10000000 },
	};

	sim_start(&sim, "fat-tree:2,4", false);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(
			status_at(cases[i].to, GET, cases[i].attribute, cases[i].last_good), 0);
		assert_int_equal(
			status_at(cases[i].to, GET, cases[i].attribute, cases[i].first_bad),
			0x001c);
	}
}

TEST(classes_that_nobody_serves_are_answered_as_by_the_kernel)
{
	struct sim_message request;

	sim_start(&sim, "fat-tree:2,4", false);
	request = gmp("h0:1", "h1:1");
	request.header.mgmt_class = UMAD_CLASS_BM;
	assert_int_equal(status_of(request), 0x000c);
	request.header.method = 0x10;
	assert_int_equal(status_of(request), SIM_NO_ANSWER);
	assert_int_equal(sim_drops(&sim, DROP_UNCLAIMED), 1);

	request = gmp("h0:1", "h1:1");
	request.peer.qp = QP_SMI;
	assert_int_equal(status_of(request), SIM_NO_ANSWER);
	assert_int_equal(sim_drops(&sim, DROP_WRONG_QP), 1);
	request = smp("h0:1", "h1:1", GET, UMAD_SM_ATTR_NODE_INFO, 0);
	request.length = 100;
	assert_int_equal(status_of(request), SIM_NO_ANSWER);
	assert_int_equal(sim_drops(&sim, DROP_MALFORMED), 1);
}

/* Sets a block to a pattern, and expects its first @kept bytes back, and zeroes after them. */
static void expect_stored(const char *to, uint16_t attribute, uint32_t modifier, size_t kept)
{
	struct sim_message set = smp("h0:1", to, SET, attribute, modifier);
	uint8_t expected[SMP_DATA_SIZE] = { 0 };

	for (size_t i = 0; i < SMP_DATA_SIZE; i++)
		set.smp.data[i] = (uint8_t)(i % 2 * (i % 7 + 1));
	memcpy(expected, set.smp.data, kept);
	assert_memory_equal(answer_to(set)->smp.data, expected, SMP_DATA_SIZE);
	assert_memory_equal(answer_to(smp("h0:1", to, GET, attribute, modifier))->smp.data,
			    expected, SMP_DATA_SIZE);
}

TEST(tables_keep_what_is_set)
{
	struct sim_message set;

	sim_start(&sim, "fat-tree:2,4", false);
	expect_stored("h1:1", UMAD_SM_ATTR_PKEY_TABLE, 3, 64);
	expect_stored("h1:1", UMAD_SM_ATTR_SLVL_TABLE, 0, 8);
	expect_stored("h1:1", UMAD_SM_ATTR_VL_ARB_TABLE, 0x30000, 16);
	expect_stored("leaf1:0", UMAD_SM_ATTR_PKEY_TABLE, 0x20000, 64);
	expect_stored("leaf1:0", UMAD_SM_ATTR_LINEAR_FT, 700, 64);
	expect_stored("leaf1:0", UMAD_SM_ATTR_MCAST_FT, 5, 64);
	expect_stored("leaf1:0", UMAD_SM_ATTR_SLVL_TABLE, 0x0102, 8);
	assert_int_equal(port_vl(at("leaf1:2"), 1, 3), 2);
	assert_int_equal(port_vl(at("leaf1:2"), 3, 3), 3);
	expect_stored("leaf2:0", UMAD_SM_ATTR_SLVL_TABLE, 0x30000, 8);
	assert_int_equal(port_vl(at("leaf2:4"), 3, 3), 2);

	set = smp("h0:1", "h1:1", SET, UMAD_SM_ATTR_GUID_INFO, 0);
	memset(set.smp.data, 0x11, SMP_DATA_SIZE);
	assert_int_equal(bits_get(answer_to(set)->smp.data, 0, 64), at("h1:1")->guid);
	assert_int_equal(port_guid_at(at("h1:1"), 7), 0x1111111111111111);

	set = smp("h0:1", "h1:1", SET, UMAD_SM_ATTR_LED_INFO, 0);
	led_info_set_lit(set.smp.data, true);
	assert_true(led_info_lit(answer_to(set)->smp.data));
}

static int set_states(const char *port, enum port_state state, enum physical_state physical)
{
	struct sim_message set = port_set(port);

	port_info_set_state(set.smp.data, (uint8_t)state);
	port_info_set_physical_state(set.smp.data, (uint8_t)physical);
	return status_of(set);
}

TEST(logical_states_go_in_order)
{
	sim_start(&sim, "fat-tree:2,4", true);
	assert_int_equal(port_state(at("h1:1")), PORT_INIT);
	assert_int_equal(port_lid(at("h1:1")), 0);
	assert_int_equal(set_states("h1:1", PORT_ACTIVE, 0), MAD_BAD_VALUE);
	assert_int_equal(set_states("h1:1", PORT_INIT, 0), MAD_BAD_VALUE);
	assert_int_equal(set_states("h1:1", PORT_ARMED, PHYSICAL_POLLING), MAD_BAD_VALUE);
	assert_int_equal(set_states("h1:1", 0, PHYSICAL_LINK_UP), MAD_BAD_VALUE);
	assert_int_equal(set_states("h1:1", PORT_ARMED, 0), MAD_OK);
	assert_int_equal(set_states("h1:1", PORT_ACTIVE, 0), MAD_OK);
	assert_int_equal(set_states("h1:1", PORT_ARMED, 0), MAD_BAD_VALUE);
	assert_int_equal(port_state(at("leaf0:2")), PORT_INIT);

	assert_int_equal(set_states("leaf0:2", PORT_DOWN, 0), MAD_OK);
	assert_int_equal(port_state(at("h1:1")), PORT_INIT);
}

TEST(disabling_takes_both_ends_down)
{
	sim_start(&sim, "fat-tree:2,4", true);
	assert_int_equal(set_states("leaf0:2", PORT_DOWN, PHYSICAL_DISABLED), MAD_OK);
	assert_int_equal(port_info_physical_state(at("leaf0:2")->info), PHYSICAL_DISABLED);
	assert_int_equal(port_info_physical_state(at("h1:1")->info), PHYSICAL_POLLING);
	assert_int_equal(port_state(at("h1:1")), PORT_DOWN);
	assert_int_equal(set_states("h1:1", PORT_ARMED, 0), MAD_BAD_VALUE);

	/* Two sleepers never wake each other. */
	set_states("h1:1", 0, PHYSICAL_SLEEP);
	set_states("leaf0:2", 0, PHYSICAL_SLEEP);
	assert_int_equal(port_state(at("h1:1")), PORT_DOWN);
	set_states("leaf0:2", 0, PHYSICAL_POLLING);
	assert_int_equal(port_state(at("h1:1")), PORT_INIT);
}

static void expect_rate(const char *port, const char *expected)
{
	char name[LINK_RATE_NAME_SIZE];

	assert_true(link_is_up(at(port)));
	assert_string_equal(link_rate_name(port_rate(at(port)), name), expected);
}

TEST(every_width_and_speed_shows_on_both_ends)
{
	static const enum link_width widths[] = { WIDTH_1X, WIDTH_2X, WIDTH_4X, WIDTH_8X,
						  WIDTH_12X };
	char name[LINK_RATE_NAME_SIZE];

	sim_start(&sim, "fat-tree:2,4,SDR", false);
	for (unsigned int speed = SPEED_SDR; speed < SPEED_COUNT; speed++) {
		for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
			struct link_rate rate = { widths[i], speed };

			link_set_cable(at("h1:1"), rate);
			expect_rate("h1:1", link_rate_name(rate, name));
			expect_rate("leaf0:2", name);
		}
	}
}

TEST(new_widths_and_speeds_wait_for_training)
{
	struct sim_message set;

	sim_start(&sim, "fat-tree:2,4,4xEDR", false);
	set = port_set("leaf0:2");
	port_info_set_width_enabled(set.smp.data, WIDTH_1X);
	port_info_set_speed_ext_enabled(set.smp.data, 30);
	answer_to(set);
	expect_rate("h1:1", "4xEDR");
	set_states("h1:1", PORT_DOWN, 0);
	expect_rate("h1:1", "1xFDR10");

	set = smp("h0:1", "leaf0:0", SET, UMAD_SM_ATTR_MLNX_EXT_PORT_INFO, 2);
	mellanox_port_info_set_state_change_enable(set.smp.data, 1);
	answer_to(set);
	set_states("h1:1", PORT_DOWN, 0);
	expect_rate("leaf0:2", "1xQDR");

	set = port_set("h1:1");
	port_info_set_width_enabled(set.smp.data, WIDTH_12X);
	assert_int_equal(status_of(set), MAD_BAD_VALUE);
	port_info_set_width_enabled(set.smp.data, WIDTH_4X);
	port_info_set_state(set.smp.data, PORT_DOWN);
	answer_to(set);
	assert_false(link_is_up(at("h1:1"))); /* no width in common */
}

TEST(trap_144_repeats_until_repressed)
{
	struct sim_message repress;

	sim_start(&sim, "fat-tree:2,4", false);
	sim.takes_requests = true;
	subnet_hold_sm(sim.subnet, at("h5:1"));
	sim_advance(&sim, 2 * SECOND);
	assert_int_equal(sim.received, 3);
	repress = *sim_last(&sim);
	assert_int_equal(notice_trap_number(repress.smp.data), 144);
	assert_int_equal(notice_change_lid(repress.smp.data), port_lid(at("h5:1")));
	assert_true(notice_change_capabilities(repress.smp.data) & CAP_IS_SM);
	repress.header.method = UMAD_METHOD_TRAP_REPRESS;
	sim_send(&sim, &repress);
	sim_advance(&sim, 10 * SECOND);
	assert_int_equal(sim.received, 3);
}

TEST(trap_128_repeats_until_repressed)
{
	struct sim_message repress, clear;
	uint64_t before;

	sim_start(&sim, "fat-tree:2,4", false);
	become_manager();
	assert_false(switch_info_port_state_change(at("leaf3:0")->node->sw->info));

	before = sim.received;
	link_set_cut(at("h7:1"), true);
	sim_advance(&sim, 2 * SECOND);
	assert_int_equal(sim.received - before, 3);
	repress = *sim_last(&sim);
	assert_int_equal(repress.header.method, UMAD_METHOD_TRAP);
	assert_int_equal(notice_trap_number(repress.smp.data), 128);
	assert_int_equal(notice_link_switch_lid(repress.smp.data), port_lid(at("leaf3:0")));

	repress.header.method = UMAD_METHOD_TRAP_REPRESS;
	repress.header.tid ^= htobe64(0x10000);
	sim_send(&sim, &repress);
	sim_advance(&sim, SECOND);
	assert_int_equal(sim.received - before, 4);
	repress.header.tid ^= htobe64(0x10000);
	sim_send(&sim, &repress);
	sim_advance(&sim, 10 * SECOND);
	assert_int_equal(sim.received - before, 4);

	clear = smp("h0:1", "leaf3:0", SET, UMAD_SM_ATTR_SWITCH_INFO, 0);
	memcpy(clear.smp.data, at("leaf3:0")->node->sw->info, SMP_DATA_SIZE);
	assert_true(switch_info_port_state_change(clear.smp.data));
	assert_false(switch_info_port_state_change(answer_to(clear)->smp.data));
}

static const uint16_t settable[] = {
	UMAD_SM_ATTR_PORT_INFO,	    UMAD_SM_ATTR_SWITCH_INFO,	     UMAD_SM_ATTR_GUID_INFO,
	UMAD_SM_ATTR_PKEY_TABLE,    UMAD_SM_ATTR_SLVL_TABLE,	     UMAD_SM_ATTR_VL_ARB_TABLE,
	UMAD_SM_ATTR_LINEAR_FT,	    UMAD_SM_ATTR_MCAST_FT,	     UMAD_SM_ATTR_LED_INFO,
	UMAD_SM_ATTR_PORT_INFO_EXT, UMAD_SM_ATTR_MLNX_EXT_PORT_INFO,
};
static const uint32_t modifiers[] = { 0, 1, 2, 4, 5, 0x102, 0x10000, 0x10001, 0x30002, 0xffff };

static struct sim_message local_smp(struct node_port *port, uint8_t method, uint16_t attribute,
				    uint32_t modifier)
{
	struct sim_message message = sim_directed(&sim, port, "", method, attribute, modifier);

	message.smp.mkey = htobe64(port_info_m_key(port->info));
	return message;
}

/* Of all that can be read from the node. */
static uint64_t fingerprint(struct node_port *port)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < ARRAY_SIZE(settable); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(modifiers); j++) {
			status_of(local_smp(port, GET, settable[i], modifiers[j]));
			for (unsigned int bit = 0; bit < 8 * SMP_DATA_SIZE; bit += 64)
				hash = random_mix(hash ^
						  bits_get(sim_last(&sim)->smp.data, bit, 64));
		}
	}
	return hash;
}

TEST(a_refused_set_changes_nothing)
{
	struct random random = { 3 };
	unsigned int refused = 0, changed = 0;

	sim_start(&sim, "fat-tree:2,4", true);
	for (int round = 0; round < 3000; round++) {
		struct node_port *port = at(round % 2 ? "h1:1" : "leaf0:0");
		uint16_t attribute =
			settable[random_below(&random, round % 3 ? 2 : ARRAY_SIZE(settable))];
		uint32_t modifier =
			modifiers[random_below(&random, round % 3 ? 3 : ARRAY_SIZE(modifiers))];
		struct sim_message set = local_smp(port, SET, attribute, modifier);
		uint64_t before = fingerprint(port);

		/* Mostly valid, so that a refusal comes from a late check. */
		status_of(local_smp(port, GET, attribute, modifier));
		memcpy(set.smp.data, sim_last(&sim)->smp.data, SMP_DATA_SIZE);
		if (attribute == UMAD_SM_ATTR_PORT_INFO) {
			port_info_set_state(set.smp.data, PORT_UNCHANGED);
			port_info_set_physical_state(set.smp.data, PHYSICAL_UNCHANGED);
		}
		for (int i = 0; i < 8; i++)
			set.smp.data[random_below(&random, SMP_DATA_SIZE)] =
				(uint8_t)random_next(&random);

		if (status_of(set) == MAD_OK) {
			changed += fingerprint(port) != before;
		} else {
			assert_int_equal(fingerprint(port), before);
			refused++;
		}
	}
	assert_true(refused > 500 && changed > 200);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(refusals_have_the_right_status),
		SIM_TEST(modifiers_are_checked),
		SIM_TEST(classes_that_nobody_serves_are_answered_as_by_the_kernel),
		SIM_TEST(tables_keep_what_is_set),
		SIM_TEST(logical_states_go_in_order),
		SIM_TEST(disabling_takes_both_ends_down),
		SIM_TEST(every_width_and_speed_shows_on_both_ends),
		SIM_TEST(new_widths_and_speeds_wait_for_training),
		SIM_TEST(trap_144_repeats_until_repressed),
		SIM_TEST(trap_128_repeats_until_repressed),
		SIM_TEST(a_refused_set_changes_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
