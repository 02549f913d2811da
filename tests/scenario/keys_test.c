/* M_Key, P_Key and Q_Key: what passes, what is counted, and the traps. */
#include "gsad/node/counters.h"
#include "gsad/node/tables.h"
#include "gsad/wire/notice.h"
#include "support/scenario.h"

#define M_KEY 0x1122334455667788
#define FULL 0x8005
#define LIMITED 0x0005

static void start(void)
{
	sim_start(&sim, "fat-tree:2,4", false);
	become_manager();
}

static void protect(uint8_t level, uint16_t lease)
{
	struct sim_message set = port_set("h5:1");

	port_info_set_m_key(set.smp.data, M_KEY);
	port_info_set_m_key_protection(set.smp.data, level);
	port_info_set_m_key_lease(set.smp.data, lease);
	/* OpenSM goes on with the key in this answer. */
	assert_int_equal(port_info_m_key(answer_to(set)->smp.data), M_KEY);
}

static struct sim_message keyed(uint8_t method, uint16_t attribute, uint64_t key)
{
	struct sim_message request = smp("h1:1", "h5:1", method, attribute, 0);

	request.smp.mkey = htobe64(key);
	return request;
}

static uint64_t key_read_with(uint64_t key)
{
	return port_info_m_key(answer_to(keyed(GET, UMAD_SM_ATTR_PORT_INFO, key))->smp.data);
}

static const uint8_t *expect_trap(uint16_t number, const char *from)
{
	const struct sim_message *trap = sim_last(&sim);

	assert_int_equal(trap->header.method, UMAD_METHOD_TRAP);
	assert_int_equal(notice_trap_number(trap->smp.data), number);
	assert_int_equal(notice_type(trap->smp.data), NOTICE_SECURITY);
	assert_int_equal(notice_issuer_lid(trap->smp.data), port_lid(at(from)));
	return trap->smp.data;
}

TEST(protection_levels_decide_what_a_stranger_reads)
{
	start();
	protect(0, 0);
	assert_int_equal(key_read_with(0), M_KEY);
	protect(1, 0);
	assert_int_equal(key_read_with(0), 0);
	assert_int_equal(key_read_with(M_KEY), M_KEY);
	assert_int_equal(port_info_m_key_violations(at("h5:1")->info), 0);
	protect(2, 0);
	assert_int_equal(status_of(keyed(GET, UMAD_SM_ATTR_NODE_INFO, 0)), SIM_NO_ANSWER);
	assert_int_equal(status_of(keyed(GET, UMAD_SM_ATTR_SM_INFO, 0)), SIM_NO_ANSWER);
	assert_int_equal(key_read_with(M_KEY), M_KEY);
	assert_int_equal(port_info_m_key_violations(at("h5:1")->info), 2);
}

TEST(a_set_with_the_wrong_mkey_is_dropped_counted_and_trapped)
{
	struct sim_message set;
	const uint8_t *notice;
	uint64_t received;

	start();
	protect(0, 0);
	set = keyed(SET, UMAD_SM_ATTR_LED_INFO, 42);
	led_info_set_lit(set.smp.data, true);
	assert_int_equal(status_of(set), SIM_NO_ANSWER);
	assert_false(at("h5:1")->node->led_lit);
	notice = expect_trap(256, "h5:1");
	assert_int_equal(notice_mkey_lid(notice), port_lid(at("h1:1")));
	assert_int_equal(notice_mkey_method(notice), SET);
	assert_int_equal(notice_mkey_attribute(notice), UMAD_SM_ATTR_LED_INFO);
	assert_int_equal(notice_mkey_key(notice), 42);

	/* A flood makes no more traps, and the counter stops at its top. */
	received = sim.received;
	for (int i = 0; i < 70000; i++)
		status_of(set);
	assert_int_equal(sim.received, received);
	assert_int_equal(port_info_m_key_violations(at("h5:1")->info), 0xffff);
	assert_int_equal(sim_drops(&sim, DROP_BAD_MKEY), 70001);
}

static bool stranger_is_answered(void)
{
	return status_of(keyed(GET, UMAD_SM_ATTR_NODE_INFO, 0)) == MAD_OK;
}

TEST(the_lease_runs_from_a_violation_unless_the_manager_calls)
{
	start();
	protect(2, 60);
	sim_advance(&sim, 100 * SECOND);
	assert_false(stranger_is_answered());
	sim_advance(&sim, 59 * SECOND);
	key_read_with(M_KEY);
	sim_advance(&sim, 2 * SECOND);
	assert_false(stranger_is_answered());
	sim_advance(&sim, 59 * SECOND);
	assert_false(stranger_is_answered());
	sim_advance(&sim, SECOND);
	assert_int_equal(key_read_with(0), M_KEY);

	protect(2, 0);
	assert_false(stranger_is_answered());
	sim_advance(&sim, 70000 * SECOND);
	assert_false(stranger_is_answered());
}

/* Makes @pkey the port's only one, at @index. */
static void give_pkey(const char *name, unsigned int index, uint16_t pkey)
{
	struct node_port *port = at(name);
	struct sim_message set =
		sim_directed(&sim, port_end_port(port), "", SET, UMAD_SM_ATTR_PKEY_TABLE,
			     (uint32_t)port->number << 16);

	bits_set(set.smp.data, 16 * index, 16, pkey);
	answer_to(set);
}

TEST(one_side_must_be_a_full_member)
{
	const uint8_t *notice;

	start();
	give_pkey("h1:1", 0, LIMITED);
	give_pkey("h2:1", 0, LIMITED);
	give_pkey("h3:1", 9, FULL);
	assert_true(gmp_reaches("h1:1", "h3:1")); /* so the reply used index 9 */
	assert_true(smp_reaches("h1:1", "h2:1"));

	assert_false(gmp_reaches("h1:1", "h2:1"));
	notice = expect_trap(257, "h2:1");
	assert_int_equal(notice_key_source_lid(notice), port_lid(at("h1:1")));
	assert_int_equal(notice_key_key(notice), LIMITED);
	assert_false(gmp_reaches("h4:1", "h2:1"));
	assert_int_equal(port_info_pkey_violations(at("h2:1")->info), 2);
	assert_false(gmp_reaches("h3:1", "h3:1")); /* index 0 is empty there */
}

static void enforce(const char *name, uint16_t pkey)
{
	struct sim_message set = port_set(name);

	give_pkey(name, 0, pkey);
	port_info_set_enforce_inbound(set.smp.data, true);
	port_info_set_enforce_outbound(set.smp.data, true);
	answer_to(set);
}

TEST(switch_ports_enforce_partitions)
{
	const uint8_t *notice;

	start();
	give_pkey("h1:1", 0, LIMITED);
	enforce("leaf0:2", LIMITED);
	give_pkey("h3:1", 0, FULL);
	assert_true(gmp_reaches("h1:1", "h3:1"));

	assert_false(gmp_reaches("h4:1", "h1:1"));
	notice = expect_trap(259, "leaf0:0");
	assert_int_equal(notice_switch_key_port(notice), 2);
	assert_int_equal(notice_switch_key_key(notice), PKEY_DEFAULT);
	assert_int_equal(counter_read(at("leaf0:2"), COUNTER_XMIT_CONSTRAINT_ERRORS, VIEW_WIDE, 0),
			 1);
	assert_int_equal(port_info_pkey_violations(at("h1:1")->info), 0);

	/* A host that promotes itself gets no further than its switch. */
	give_pkey("h1:1", 0, FULL);
	assert_false(gmp_reaches("h1:1", "h3:1"));
	assert_int_equal(counter_read(at("leaf0:2"), COUNTER_RCV_CONSTRAINT_ERRORS, VIEW_WIDE, 0),
			 1);
}

TEST(a_wrong_qkey_is_dropped_counted_and_trapped)
{
	struct sim_message request;

	start();
	request = gmp("h1:1", "h2:1");
	request.peer.qkey = 0;
	assert_int_equal(status_of(request), MAD_OK);
	request.peer.qkey = 0x1234;
	assert_int_equal(status_of(request), SIM_NO_ANSWER);
	assert_int_equal(notice_key_key(expect_trap(258, "h2:1")), 0x1234);
	assert_int_equal(port_info_qkey_violations(at("h2:1")->info), 1);
	assert_int_equal(sim_drops(&sim, DROP_BAD_QKEY), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(protection_levels_decide_what_a_stranger_reads),
		SIM_TEST(a_set_with_the_wrong_mkey_is_dropped_counted_and_trapped),
		SIM_TEST(the_lease_runs_from_a_violation_unless_the_manager_calls),
		SIM_TEST(one_side_must_be_a_full_member),
		SIM_TEST(switch_ports_enforce_partitions),
		SIM_TEST(a_wrong_qkey_is_dropped_counted_and_trapped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
