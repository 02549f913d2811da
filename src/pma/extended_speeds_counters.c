#include "attribute.h"

const struct pma_attribute pma_extended_speeds_counters = {
	.id = PMA_EXTENDED_SPEEDS_COUNTERS,
	.layout = &speeds_counters_layout,
	.runs = { { .first = COUNTER_SYNC_HEADER_ERRORS, .count = 2 + 3 * LANE_COUNT },
		  { .first = COUNTER_FEC_CORRECTED,
		    .field = speeds_counters_index_corrected,
		    .select_bit = 2 + 3 * LANE_COUNT,
		    .count = 2 } },
	.has_wide_select = true,
	.wide_select = speeds_counters_index_select,
};
