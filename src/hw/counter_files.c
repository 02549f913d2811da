#include "gsad/hw/counter_files.h"

const char *counter_file_name(enum counter counter)
{
	static const char *const names[] = {
		[COUNTER_SYMBOL_ERRORS] = "symbol_error",
		[COUNTER_LINK_RECOVERIES] = "link_error_recovery",
		[COUNTER_LINK_DOWNED] = "link_downed",
		[COUNTER_RCV_ERRORS] = "port_rcv_errors",
		[COUNTER_RCV_REMOTE_PHYSICAL_ERRORS] = "port_rcv_remote_physical_errors",
		[COUNTER_RCV_SWITCH_RELAY_ERRORS] = "port_rcv_switch_relay_errors",
		[COUNTER_XMIT_DISCARDS] = "port_xmit_discards",
		[COUNTER_XMIT_CONSTRAINT_ERRORS] = "port_xmit_constraint_errors",
		[COUNTER_RCV_CONSTRAINT_ERRORS] = "port_rcv_constraint_errors",
		[COUNTER_LINK_INTEGRITY_ERRORS] = "local_link_integrity_errors",
		[COUNTER_BUFFER_OVERRUNS] = "excessive_buffer_overrun_errors",
		[COUNTER_VL15_DROPPED] = "VL15_dropped",
		[COUNTER_XMIT_DATA] = "port_xmit_data",
		[COUNTER_RCV_DATA] = "port_rcv_data",
		[COUNTER_XMIT_PACKETS] = "port_xmit_packets",
		[COUNTER_RCV_PACKETS] = "port_rcv_packets",
		[COUNTER_XMIT_WAIT] = "port_xmit_wait",
		[COUNTER_UNICAST_XMIT_PACKETS] = "unicast_xmit_packets",
		[COUNTER_UNICAST_RCV_PACKETS] = "unicast_rcv_packets",
		[COUNTER_MULTICAST_XMIT_PACKETS] = "multicast_xmit_packets",
		[COUNTER_MULTICAST_RCV_PACKETS] = "multicast_rcv_packets",
	};

	return NAME_IN(names, counter, NULL);
}

uint64_t counter_file_ceiling(enum counter counter)
{
	if (counter > COUNTER_VL15_DROPPED && counter != COUNTER_XMIT_WAIT)
		return UINT64_MAX;
	return BIT(port_counters_layout.fields[counter].width) - 1;
}
