#include "attribute.h"

const struct pma_attribute pma_xmit_data_sl = {
	.id = PMA_XMIT_DATA_SL,
	.layout = &xmit_data_sl_layout,
	.runs = { { .first = COUNTER_XMIT_DATA_SL, .count = SL_COUNT } },
};

const struct pma_attribute pma_rcv_data_sl = {
	.id = PMA_RCV_DATA_SL,
	.layout = &rcv_data_sl_layout,
	.runs = { { .first = COUNTER_RCV_DATA_SL, .count = SL_COUNT } },
};
