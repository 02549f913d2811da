/* What a port receives, by opcode. Every packet counts, whichever opcode is asked for. */
#include "attribute.h"

const struct pma_attribute pma_op_rcv_counters = {
	.id = PMA_OP_RCV_COUNTERS,
	.layout = &op_rcv_counters_layout,
	.runs = { { .first = COUNTER_OP_RCV_PACKETS, .count = 2 } },
};

const struct pma_attribute pma_vl_op_packets = {
	.id = PMA_VL_OP_PACKETS,
	.layout = &vl_op_packets_layout,
	.runs = { { .first = COUNTER_VL_OP_PACKETS, .count = VL_COUNT } },
};

const struct pma_attribute pma_vl_op_data = {
	.id = PMA_VL_OP_DATA,
	.layout = &vl_op_data_layout,
	.runs = { { .first = COUNTER_VL_OP_DATA, .count = VL_COUNT } },
};
