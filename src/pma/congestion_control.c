/* The notifications of congestion that a port receives, and the time that it is congested. */
#include "attribute.h"

const struct pma_attribute pma_rcv_congestion = {
	.id = PMA_RCV_CONGESTION,
	.layout = &rcv_congestion_layout,
	.runs = { { .first = COUNTER_RCV_FECN, .count = 2 } },
};

const struct pma_attribute pma_sl_rcv_fecn = {
	.id = PMA_SL_RCV_FECN,
	.layout = &sl_rcv_fecn_layout,
	.runs = { { .first = COUNTER_SL_RCV_FECN, .count = SL_COUNT } },
};

const struct pma_attribute pma_sl_rcv_becn = {
	.id = PMA_SL_RCV_BECN,
	.layout = &sl_rcv_becn_layout,
	.runs = { { .first = COUNTER_SL_RCV_BECN, .count = SL_COUNT } },
};

const struct pma_attribute pma_xmit_congestion = {
	.id = PMA_XMIT_CONGESTION,
	.layout = &xmit_congestion_layout,
	.runs = { { .first = COUNTER_XMIT_TIME_CONGESTED, .count = 1 } },
};

const struct pma_attribute pma_vl_xmit_congestion = {
	.id = PMA_VL_XMIT_CONGESTION,
	.layout = &vl_xmit_congestion_layout,
	.runs = { { .first = COUNTER_VL_XMIT_TIME_CONGESTED, .count = VL_COUNT - 1 } },
};
