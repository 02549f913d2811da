/* A PMA attribute says which counters stand in which of its fields. pma.c does the rest. */
#pragma once

#include "gsad/node/counters.h"

/* Counters that follow each other alike in enum counter, in the layout and in the select mask. */
struct counter_run {
	enum counter first;
	uint8_t field;
	uint8_t select_bit;
	uint8_t count;
};

#define PMA_MAX_RUNS 4

struct pma_attribute {
	uint16_t id;
	const struct layout *layout;
	enum counter_view view;
	struct counter_run runs[PMA_MAX_RUNS];
	/* The field with the select mask's upper bits, and the first bit that it stands for. */
	bool has_wide_select;
	uint8_t wide_select;
	uint8_t wide_select_bit;
	/* In place of all the above, for an attribute that has no counters and takes no Set. */
	void (*describe)(uint8_t *out);
};

#define PMA_ATTRIBUTES(X)               \
	X(pma_port_counters)            \
	X(pma_port_counters_extended)   \
	X(pma_rcv_error_details)        \
	X(pma_xmit_discard_details)     \
	X(pma_extended_speeds_counters) \
	X(pma_xmit_data_sl)             \
	X(pma_rcv_data_sl)              \
	X(pma_op_rcv_counters)          \
	X(pma_flow_control_counters)    \
	X(pma_vl_op_packets)            \
	X(pma_vl_op_data)               \
	X(pma_vl_flow_control_errors)   \
	X(pma_vl_xmit_wait)             \
	X(pma_vl_congestion)            \
	X(pma_rcv_congestion)           \
	X(pma_sl_rcv_fecn)              \
	X(pma_sl_rcv_becn)              \
	X(pma_xmit_congestion)          \
	X(pma_vl_xmit_congestion)       \
	X(pma_samples_control)

#define PMA_DECLARE(name) extern const struct pma_attribute name;
PMA_ATTRIBUTES(PMA_DECLARE)
