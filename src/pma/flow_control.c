/* Credits: the packets that carry them, and the waiting and discarding for want of them. */
#include "attribute.h"

const struct pma_attribute pma_flow_control_counters = {
	.id = PMA_FLOW_CONTROL_COUNTERS,
	.layout = &flow_control_counters_layout,
	.runs = { { .first = COUNTER_XMIT_FLOW_PACKETS, .count = 2 } },
};

const struct pma_attribute pma_vl_flow_control_errors = {
	.id = PMA_VL_FLOW_CONTROL_ERRORS,
	.layout = &vl_flow_control_errors_layout,
	.runs = { { .first = COUNTER_VL_FLOW_CONTROL_ERRORS, .count = VL_COUNT } },
};

const struct pma_attribute pma_vl_xmit_wait = {
	.id = PMA_VL_XMIT_WAIT,
	.layout = &vl_xmit_wait_layout,
	.runs = { { .first = COUNTER_VL_XMIT_WAIT, .count = VL_COUNT } },
};

const struct pma_attribute pma_vl_congestion = {
	.id = PMA_VL_CONGESTION,
	.layout = &vl_congestion_layout,
	.runs = { { .first = COUNTER_VL_CONGESTION, .count = VL_COUNT } },
};
