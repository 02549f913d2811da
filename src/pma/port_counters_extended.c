#include "attribute.h"

const struct pma_attribute pma_port_counters_extended = {
	.id = PMA_PORT_COUNTERS_EXTENDED,
	.layout = &port_counters_ext_layout,
	.runs = {
		{ COUNTER_XMIT_DATA, port_counters_ext_index_xmit_data, .select_bit = 0, .count = 4 },
		{ COUNTER_UNICAST_XMIT_PACKETS, port_counters_ext_index_unicast_xmit_packets, .select_bit = 4, .count = 4 },
		{ COUNTER_SYMBOL_ERRORS, port_counters_ext_index_symbol_errors, .select_bit = 16, .count = 12 },
		{ COUNTER_XMIT_WAIT, port_counters_ext_index_xmit_wait, .select_bit = 28, .count = 2 },
	},
	.has_wide_select = true,
	.wide_select = port_counters_ext_index_select2,
	.wide_select_bit = 16,
};
