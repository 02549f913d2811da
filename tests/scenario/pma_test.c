/* Counting, selecting, resetting and saturating. */
#include "gsad/node/counters.h"
#include "support/scenario.h"

#define WORDS_PER_MAD 72

/* From the switch itself, so that asking crosses no link. */
static struct sim_message pma(uint8_t method, uint16_t attribute, uint8_t port)
{
	struct sim_message request = sim_request(&sim, at("leaf3:0"), port_lid(at("leaf3:0")),
						 UMAD_CLASS_PERF_MGMT, method, attribute, 0);

	pma_select_set_port(request.data + PMA_DATA_OFFSET, port);
	return request;
}

static const uint8_t *get(uint16_t attribute, uint8_t port)
{
	return answer_to(pma(GET, attribute, port))->data + PMA_DATA_OFFSET;
}

TEST(a_mad_counts_on_every_link_that_it_crosses)
{
	struct sim_message request;
	uint64_t sent = 0, received = 0;

	sim_start(&sim, "fat-tree:2,4", false);
	smp_reaches("h0:1", "h7:1");
	request = gmp("h0:1", "h7:1");
	request.peer.sl = 5;
	answer_to(request);
	node_set_for_each(node, &sim.subnet->nodes) {
		node_for_each_port(port, node) {
			sent += counter_read(port, COUNTER_XMIT_PACKETS, VIEW_WIDE, 0);
			received += counter_read(port, COUNTER_RCV_DATA, VIEW_NARROW, 0);
		}
	}
	assert_int_equal(sent, 2 * 2 * 4);
	assert_int_equal(received, sent * WORDS_PER_MAD);
	assert_int_equal(port_counters_ext_unicast_rcv_packets(get(PMA_PORT_COUNTERS_EXTENDED, 2)),
			 2);
	assert_int_equal(port_counters_xmit_packets(get(PMA_PORT_COUNTERS, PMA_ALL_PORTS)), 4);
	assert_int_equal(xmit_data_sl_sl0(get(PMA_XMIT_DATA_SL, 2)), WORDS_PER_MAD);
	assert_int_equal(rcv_data_sl_sl5(get(PMA_RCV_DATA_SL, 2)), WORDS_PER_MAD);
}

TEST(counters_saturate_in_each_field)
{
	sim_start(&sim, "fat-tree:2,4", false);
	counter_add(at("leaf3:1"), COUNTER_LINK_INTEGRITY_ERRORS, 16);
	counter_add(at("leaf3:1"), COUNTER_XMIT_DATA, BIT(32));
	counter_add(at("leaf3:1"), COUNTER_RCV_DATA, UINT64_MAX - 1);
	counter_add(at("leaf3:2"), COUNTER_RCV_DATA, 5);
	assert_int_equal(port_counters_link_integrity_errors(get(PMA_PORT_COUNTERS, 1)), 15);
	assert_int_equal(port_counters_buffer_overruns(get(PMA_PORT_COUNTERS, 1)), 0);
	assert_int_equal(port_counters_xmit_data(get(PMA_PORT_COUNTERS, 1)), UINT32_MAX);
	assert_int_equal(port_counters_ext_xmit_data(get(PMA_PORT_COUNTERS_EXTENDED, 1)), BIT(32));
	assert_int_equal(port_counters_ext_rcv_data(get(PMA_PORT_COUNTERS_EXTENDED, PMA_ALL_PORTS)),
			 UINT64_MAX);
	smp_reaches("h6:1", "h7:1");
	assert_int_equal(port_counters_ext_rcv_data(get(PMA_PORT_COUNTERS_EXTENDED, 1)),
			 UINT64_MAX);
}

/* Checks each field against the counter of its name, but for the one that was reset. */
static void expect_fields(const struct layout *layout, const uint8_t *data, const char *reset)
{
	enum counter counter;

	for (const struct field *field = layout->fields; field < layout->fields + layout->count;
	     field++)
		if (!counter_find(field->label, &counter))
			assert_int_equal(field_get(field, data),
					 strcmp(field->label, reset) ? counter % 13 + 1 : 0);
}

TEST(each_select_bit_resets_its_own_counter)
{
	static const struct {
		uint16_t attribute;
		const struct layout *layout;
		unsigned int bit; /* in the attribute, from the top */
		const char *name;
	} cases[] = {
		{ PMA_PORT_COUNTERS, &port_counters_layout, 31, "SymbolErrorCounter" },
		{ PMA_PORT_COUNTERS, &port_counters_layout, 16, "PortRcvPkts" },
		{ PMA_PORT_COUNTERS, &port_counters_layout, 150, "QP1Dropped" },
		{ PMA_PORT_COUNTERS_EXTENDED, &port_counters_ext_layout, 24,
		  "PortMulticastRcvPkts" },
		{ PMA_PORT_COUNTERS_EXTENDED, &port_counters_ext_layout, 61, "LinkDownedCounter" },
		{ PMA_PORT_COUNTERS_EXTENDED, &port_counters_ext_layout, 51, "PortXmitWait" },
		{ PMA_RCV_ERROR_DETAILS, &rcv_error_details_layout, 26, "PortLoopingErrors" },
		{ PMA_XMIT_DISCARD_DETAILS, &xmit_discard_details_layout, 30,
		  "PortNeighborMTUDiscards" },
		{ PMA_EXTENDED_SPEEDS_COUNTERS, &speeds_counters_layout, 90,
		  "FECUncorrectableBlockCtrLane11" },
		{ PMA_XMIT_DATA_SL, &xmit_data_sl_layout, 16, "XmtDataSL15" },
		{ PMA_RCV_DATA_SL, &rcv_data_sl_layout, 28, "RcvDataSL3" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct sim_message set;

		sim_start(&sim, "fat-tree:2,4", false);
		for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
			counter_add(at("leaf3:1"), counter, counter % 13 + 1);
		expect_fields(cases[i].layout, get(cases[i].attribute, 1), "");
		set = pma(SET, cases[i].attribute, i % 2 ? 1 : PMA_ALL_PORTS);
		bits_set(set.data + PMA_DATA_OFFSET, cases[i].bit, 1, 1);
		answer_to(set);
		expect_fields(cases[i].layout, get(cases[i].attribute, 1), cases[i].name);
		sim_stop(&sim);
	}
}

TEST(a_ramp_rises_with_time_and_survives_a_reset)
{
	struct sim_message reset;

	sim_start(&sim, "fat-tree:2,4", false);
	counter_ramp(at("leaf3:1"), COUNTER_SYMBOL_ERRORS, 10, sim.now);
	sim_advance(&sim, 2500 * MILLISECOND);
	assert_int_equal(port_counters_symbol_errors(get(PMA_PORT_COUNTERS, 1)), 25);
	reset = pma(SET, PMA_PORT_COUNTERS, 1);
	pma_select_set_counters(reset.data + PMA_DATA_OFFSET, 0xffff);
	answer_to(reset);
	sim_advance(&sim, SECOND);
	counter_ramp(at("leaf3:1"), COUNTER_SYMBOL_ERRORS, 0, sim.now);
	sim_advance(&sim, SECOND);
	assert_int_equal(port_counters_symbol_errors(get(PMA_PORT_COUNTERS, 1)), 10);
	assert_int_equal(port_counters_ext_symbol_errors(get(PMA_PORT_COUNTERS_EXTENDED, 1)), 35);
}

TEST(frequent_resets_lose_nothing_of_a_slow_ramp)
{
	uint64_t total = 0;

	sim_start(&sim, "fat-tree:2,4", false);
	counter_ramp(at("leaf3:1"), COUNTER_SYMBOL_ERRORS, 1, sim.now);
	for (int i = 0; i < 25; i++) {
		sim_advance(&sim, 400 * MILLISECOND);
		total += port_counters_symbol_errors(get(PMA_PORT_COUNTERS, 1));
		counter_write(at("leaf3:1"), COUNTER_SYMBOL_ERRORS, VIEW_NARROW, 0, sim.now);
	}
	assert_int_equal(total, 10);
}

static void reset(uint16_t attribute)
{
	struct sim_message set = pma(SET, attribute, 1);

	pma_select_set_counters(set.data + PMA_DATA_OFFSET, UINT16_MAX);
	answer_to(set);
}

TEST(a_group_follows_the_basic_counters_and_is_reset_apart)
{
	sim_start(&sim, "fat-tree:2,4", false);
	smp_reaches("h6:1", "h7:1");
	assert_int_equal(vl_op_data_vl0(get(PMA_VL_OP_DATA, 1)), WORDS_PER_MAD);
	assert_null(at("leaf3:1")->counters);

	reset(PMA_PORT_COUNTERS_EXTENDED);
	smp_reaches("h6:1", "h7:1");
	assert_int_equal(vl_op_data_vl0(get(PMA_VL_OP_DATA, 1)), 2 * WORDS_PER_MAD);
	reset(PMA_VL_OP_DATA);
	smp_reaches("h6:1", "h7:1");
	assert_int_equal(vl_op_data_vl0(get(PMA_VL_OP_DATA, 1)), WORDS_PER_MAD);
	assert_int_equal(port_counters_ext_rcv_data(get(PMA_PORT_COUNTERS_EXTENDED, 1)),
			 2 * WORDS_PER_MAD);
	assert_int_equal(op_rcv_counters_data(get(PMA_OP_RCV_COUNTERS, 1)), 3 * WORDS_PER_MAD);

	sim_fault(&sim, "counter ramp leaf3:1 PortSLRcvFECN3 10");
	sim_fault(&sim, "counter set leaf3:1 PortSLRcvFECN15 7");
	sim_advance(&sim, 2 * SECOND);
	reset(PMA_SL_RCV_FECN);
	sim_advance(&sim, SECOND);
	assert_int_equal(sl_rcv_fecn_sl3(get(PMA_SL_RCV_FECN, 1)), 10);
	assert_int_equal(rcv_congestion_fecn(get(PMA_RCV_CONGESTION, 1)), 37);
}

TEST(what_is_not_there_is_refused)
{
	sim_start(&sim, "fat-tree:2,4", false);
	assert_int_equal(status_of(pma(GET, PMA_PORT_COUNTERS, 5)), MAD_BAD_VALUE);
	assert_int_equal(status_of(pma(GET, 0x0011 /* PortSamplesResult */, 1)), MAD_BAD_ATTRIBUTE);
	assert_int_equal(status_of(pma(SET, PMA_SAMPLES_CONTROL, 1)), MAD_BAD_ATTRIBUTE);
	assert_int_equal(status_of(pma(SET, UMAD_ATTR_CLASS_PORT_INFO, 0)), MAD_BAD_ATTRIBUTE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(a_mad_counts_on_every_link_that_it_crosses),
		SIM_TEST(counters_saturate_in_each_field),
		SIM_TEST(each_select_bit_resets_its_own_counter),
		SIM_TEST(a_ramp_rises_with_time_and_survives_a_reset),
		SIM_TEST(frequent_resets_lose_nothing_of_a_slow_ramp),
		SIM_TEST(a_group_follows_the_basic_counters_and_is_reset_apart),
		SIM_TEST(what_is_not_there_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
