/* What PortRcvErrors, PortRcvSwitchRelayErrors and PortXmitDiscards are made of. */
#include "attribute.h"

const struct pma_attribute pma_rcv_error_details = {
	.id = PMA_RCV_ERROR_DETAILS,
	.layout = &rcv_error_details_layout,
	.runs = { { .first = COUNTER_LOCAL_PHYSICAL_ERRORS, .count = 6 } },
};

const struct pma_attribute pma_xmit_discard_details = {
	.id = PMA_XMIT_DISCARD_DETAILS,
	.layout = &xmit_discard_details_layout,
	.runs = { { .first = COUNTER_INACTIVE_DISCARDS, .count = 4 } },
};
