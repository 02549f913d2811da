#include "attribute.h"

const struct pma_attribute pma_port_counters = {
	.id = PMA_PORT_COUNTERS,
	.layout = &port_counters_layout,
	.view = VIEW_NARROW,
	.runs = { { .first = COUNTER_SYMBOL_ERRORS, .count = NARROW_COUNTERS } },
	.has_wide_select = true,
	.wide_select = port_counters_index_select2,
	.wide_select_bit = 16,
};
