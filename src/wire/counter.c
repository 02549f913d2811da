#include "gsad/wire/counter.h"

#include <errno.h>
#include <strings.h>

#include "gsad/util/saturate.h"

/*
 * Ten symbol errors in ten minutes are half of what NVIDIA's node monitor calls fatal. The port
 * itself filters integrity errors and overruns by a threshold, so one of those is enough. Switches
 * count relay errors for multicast that has nowhere to go, so their totals mean nothing.
 */
const struct counter_info counter_table[MAIN_COUNTERS] = {
	[COUNTER_SYMBOL_ERRORS] = { "symbol_errors", "symbol_error", CAUSE_CABLE, 10, 100 },
	[COUNTER_LINK_RECOVERIES] = { "link_recoveries", "link_error_recovery", CAUSE_CABLE, 5,
				      20 },
	[COUNTER_LINK_DOWNED] = { "link_downed", "link_downed", CAUSE_LINK_DOWN, 3, 100 },
	[COUNTER_RCV_ERRORS] = { "rcv_errors", "port_rcv_errors", CAUSE_CABLE, 10, 100 },
	[COUNTER_RCV_REMOTE_PHYSICAL_ERRORS] = { "rcv_remote_physical_errors",
						 "port_rcv_remote_physical_errors", CAUSE_UPSTREAM,
						 100, 1000 },
	[COUNTER_RCV_SWITCH_RELAY_ERRORS] = { "rcv_switch_relay_errors",
					      "port_rcv_switch_relay_errors", CAUSE_CONFIGURATION,
					      10000, 0 },
	[COUNTER_XMIT_DISCARDS] = { "xmit_discards", "port_xmit_discards", CAUSE_CONGESTION, 100,
				    10000 },
	[COUNTER_XMIT_CONSTRAINT_ERRORS] = { "xmit_constraint_errors",
					     "port_xmit_constraint_errors", CAUSE_CONFIGURATION,
					     100, 200 },
	[COUNTER_RCV_CONSTRAINT_ERRORS] = { "rcv_constraint_errors", "port_rcv_constraint_errors",
					    CAUSE_CONFIGURATION, 100, 200 },
	[COUNTER_LINK_INTEGRITY_ERRORS] = { "link_integrity_errors", "local_link_integrity_errors",
					    CAUSE_CABLE, 1, 10 },
	[COUNTER_BUFFER_OVERRUNS] = { "buffer_overruns", "excessive_buffer_overrun_errors",
				      CAUSE_CABLE, 1, 10 },
	[COUNTER_VL15_DROPPED] = { "vl15_dropped", "VL15_dropped", CAUSE_MANAGEMENT, 0, 0 },
	[COUNTER_XMIT_DATA] = { "xmit_bytes", "port_xmit_data", CAUSE_NONE, 0, 0 },
	[COUNTER_RCV_DATA] = { "rcv_bytes", "port_rcv_data", CAUSE_NONE, 0, 0 },
	[COUNTER_XMIT_PACKETS] = { "xmit_packets", "port_xmit_packets", CAUSE_NONE, 0, 0 },
	[COUNTER_RCV_PACKETS] = { "rcv_packets", "port_rcv_packets", CAUSE_NONE, 0, 0 },
	[COUNTER_XMIT_WAIT] = { "xmit_wait", "port_xmit_wait", CAUSE_CONGESTION, 0, 0 },
	[COUNTER_QP1_DROPPED] = { "qp1_dropped", NULL, CAUSE_MANAGEMENT, 0, 0 },
	[COUNTER_UNICAST_XMIT_PACKETS] = { "unicast_xmit_packets", "unicast_xmit_packets",
					   CAUSE_NONE, 0, 0 },
	[COUNTER_UNICAST_RCV_PACKETS] = { "unicast_rcv_packets", "unicast_rcv_packets", CAUSE_NONE,
					  0, 0 },
	[COUNTER_MULTICAST_XMIT_PACKETS] = { "multicast_xmit_packets", "multicast_xmit_packets",
					     CAUSE_NONE, 0, 0 },
	[COUNTER_MULTICAST_RCV_PACKETS] = { "multicast_rcv_packets", "multicast_rcv_packets",
					    CAUSE_NONE, 0, 0 },
	[COUNTER_FEC_CORRECTED] = { "fec_corrected_blocks", NULL, CAUSE_NONE, 0, 0 },
	[COUNTER_FEC_UNCORRECTED] = { "fec_uncorrected_blocks", NULL, CAUSE_CABLE, 10, 100 },
};

const struct field *counter_field(enum counter counter)
{
	static const struct {
		enum counter first;
		const struct layout *layout;
		size_t field;
	} groups[] = {
		{ COUNTER_VL_XMIT_TIME_CONGESTED, &vl_xmit_congestion_layout, 0 },
		{ COUNTER_XMIT_TIME_CONGESTED, &xmit_congestion_layout, 0 },
		{ COUNTER_SL_RCV_BECN, &sl_rcv_becn_layout, 0 },
		{ COUNTER_SL_RCV_FECN, &sl_rcv_fecn_layout, 0 },
		{ COUNTER_RCV_FECN, &rcv_congestion_layout, 0 },
		{ COUNTER_VL_CONGESTION, &vl_congestion_layout, 0 },
		{ COUNTER_VL_XMIT_WAIT, &vl_xmit_wait_layout, 0 },
		{ COUNTER_VL_FLOW_CONTROL_ERRORS, &vl_flow_control_errors_layout, 0 },
		{ COUNTER_VL_OP_DATA, &vl_op_data_layout, 0 },
		{ COUNTER_VL_OP_PACKETS, &vl_op_packets_layout, 0 },
		{ COUNTER_XMIT_FLOW_PACKETS, &flow_control_counters_layout, 0 },
		{ COUNTER_OP_RCV_PACKETS, &op_rcv_counters_layout, 0 },
		{ COUNTER_RCV_DATA_SL, &rcv_data_sl_layout, 0 },
		{ COUNTER_XMIT_DATA_SL, &xmit_data_sl_layout, 0 },
		{ COUNTER_SYNC_HEADER_ERRORS, &speeds_counters_layout, 0 },
		{ COUNTER_INACTIVE_DISCARDS, &xmit_discard_details_layout, 0 },
		{ COUNTER_LOCAL_PHYSICAL_ERRORS, &rcv_error_details_layout, 0 },
		{ COUNTER_FEC_CORRECTED, &speeds_counters_layout, speeds_counters_index_corrected },
		{ COUNTER_UNICAST_XMIT_PACKETS, &port_counters_ext_layout,
		  port_counters_ext_index_unicast_xmit_packets },
		{ COUNTER_SYMBOL_ERRORS, &port_counters_layout, 0 },
	};
	size_t i = 0;

	while (counter < groups[i].first)
		i++;
	return &groups[i].layout->fields[groups[i].field + counter - groups[i].first];
}

static uint64_t ceiling_of(const struct field *field)
{
	return UINT64_MAX >> (64 - field->width);
}

static bool is_data(enum counter counter)
{
	return counter == COUNTER_XMIT_DATA || counter == COUNTER_RCV_DATA;
}

static bool is_total_traffic(enum counter counter)
{
	return counter >= COUNTER_XMIT_DATA && counter <= COUNTER_RCV_PACKETS;
}

uint64_t counter_ceiling(enum counter counter)
{
	return ceiling_of(counter_field(counter));
}

uint64_t counter_file_ceiling(enum counter counter)
{
	return is_total_traffic(counter) ? UINT64_MAX : counter_ceiling(counter);
}

const char *counter_name(enum counter counter)
{
	return counter_field(counter)->label;
}

const char *counter_statistic(enum counter counter)
{
	static const char *const names[] = {
		[COUNTER_SYMBOL_ERRORS] = "rx_crc_errors",
		[COUNTER_LINK_DOWNED] = "carrier_down_count",
		[COUNTER_RCV_ERRORS] = "rx_errors",
		[COUNTER_XMIT_DISCARDS] = "tx_errors",
	};

	return NAME_IN(names, counter, NULL);
}

static bool is_called(enum counter counter, const char *name)
{
	const struct counter_info *info = counter < MAIN_COUNTERS ? &counter_table[counter] : NULL;
	const char *const names[] = { counter_name(counter), counter_statistic(counter),
				      info ? info->name : NULL, info ? info->file : NULL };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i] && !strcasecmp(name, names[i]))
			return true;
	return false;
}

int counter_find(const char *name, enum counter *counter)
{
	for (*counter = 0; *counter < COUNTER_COUNT; ++*counter)
		if (is_called(*counter, name))
			return 0;
	return -ENOENT;
}

unsigned int counter_unit(const char *name)
{
	enum counter counter;

	if (counter_find(name, &counter) || !is_data(counter))
		return 1;
	return strcasecmp(name, counter_table[counter].name) ? 1 : PMA_WORD_SIZE;
}

void counts_set(struct counts *counts, enum counter counter, uint64_t value, uint64_t ceiling)
{
	uint32_t bit = 1U << counter;

	counts->values[counter] = MIN(value, ceiling);
	counts->present |= bit;
	counts->saturated = value >= ceiling ? counts->saturated | bit : counts->saturated & ~bit;
}

void counts_add(struct counts *sum, const struct counts *counts)
{
	sum->present |= counts->present;
	sum->saturated |= counts->saturated;
	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++)
		sum->values[counter] =
			saturating_add(sum->values[counter], counts->values[counter]);
}

uint64_t counts_shown(const struct counts *counts, enum counter counter)
{
	uint64_t unit = is_data(counter) ? PMA_WORD_SIZE : 1;

	return MIN(counts->values[counter], UINT64_MAX / unit) * unit;
}

struct pma_abilities pma_abilities_of(const uint8_t *response)
{
	return (struct pma_abilities){ class_port_info_capabilities(response + PMA_DATA_OFFSET),
				       class_port_info_capabilities2(response + PMA_DATA_OFFSET) };
}

bool pma_has_extended(struct pma_abilities abilities)
{
	return abilities.capabilities & (PMA_CAP_EXTENDED | PMA_CAP_EXTENDED_NO_IETF);
}

static void take(struct counts *counts, enum counter counter, const struct field *field,
		 const uint8_t *response)
{
	counts_set(counts, counter, field_get(field, response + PMA_DATA_OFFSET),
		   ceiling_of(field));
}

void counts_take(struct counts *counts, struct pma_abilities abilities, const uint8_t *response)
{
	for (enum counter counter = 0; counter < COUNTER_XMIT_WAIT; counter++)
		take(counts, counter, counter_field(counter), response);
	if (abilities.capabilities & PMA_CAP_XMIT_WAIT)
		take(counts, COUNTER_XMIT_WAIT, counter_field(COUNTER_XMIT_WAIT), response);
	if (abilities.capabilities & PMA_CAP_QP1_DROPPED)
		take(counts, COUNTER_QP1_DROPPED, counter_field(COUNTER_QP1_DROPPED), response);
}

/* Counters from @first to @last, which follow each other in PortCountersExtended from @field on. */
static void take_run(struct counts *counts, enum counter first, enum counter last, size_t field,
		     const uint8_t *response)
{
	for (enum counter counter = first; counter <= last; counter++)
		take(counts, counter, &port_counters_ext_layout.fields[field++], response);
}

void counts_take_extended(struct counts *counts, struct pma_abilities abilities,
			  const uint8_t *response)
{
	take_run(counts, COUNTER_XMIT_DATA, COUNTER_RCV_PACKETS, port_counters_ext_index_xmit_data,
		 response);
	if (abilities.capabilities & PMA_CAP_EXTENDED)
		take_run(counts, COUNTER_UNICAST_XMIT_PACKETS, COUNTER_MULTICAST_RCV_PACKETS,
			 port_counters_ext_index_unicast_xmit_packets, response);
	if (!(abilities.capabilities2 & PMA_CAP2_EXTENDED_ERRORS))
		return;
	take_run(counts, COUNTER_SYMBOL_ERRORS, COUNTER_VL15_DROPPED,
		 port_counters_ext_index_symbol_errors, response);
	take_run(counts, COUNTER_XMIT_WAIT, COUNTER_QP1_DROPPED, port_counters_ext_index_xmit_wait,
		 response);
}

/*
 * Reed-Solomon FEC counts blocks for the port, and the older code for each lane. Each leaves the
 * other's block counters at zero, so the mode need not be asked for.
 */
static void take_blocks(struct counts *counts, enum counter counter, size_t first_lane,
			const uint8_t *response)
{
	struct counts lane = { 0 };

	take(counts, counter, counter_field(counter), response);
	if (counts->values[counter])
		return;
	for (size_t i = 0; i < LANE_COUNT; i++) {
		take(&lane, counter, &speeds_counters_layout.fields[first_lane + i], response);
		counts_add(counts, &lane);
	}
}

void counts_take_fec(struct counts *counts, const uint8_t *response)
{
	take_blocks(counts, COUNTER_FEC_CORRECTED, speeds_counters_index_corrected_lane0, response);
	take_blocks(counts, COUNTER_FEC_UNCORRECTED, speeds_counters_index_uncorrected_lane0,
		    response);
}
