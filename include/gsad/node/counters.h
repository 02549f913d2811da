/* A soft port's performance counters. They saturate, and do not wrap. */
#pragma once

#include "gsad/node/node.h"
#include "gsad/wire/pma.h"

/* Each group is in the order of its attribute's select bits. */
enum counter {
	COUNTER_SYMBOL_ERRORS,
	COUNTER_LINK_RECOVERIES,
	COUNTER_LINK_DOWNED,
	COUNTER_RCV_ERRORS,
	COUNTER_RCV_REMOTE_PHYSICAL_ERRORS,
	COUNTER_RCV_SWITCH_RELAY_ERRORS,
	COUNTER_XMIT_DISCARDS,
	COUNTER_XMIT_CONSTRAINT_ERRORS,
	COUNTER_RCV_CONSTRAINT_ERRORS,
	COUNTER_LINK_INTEGRITY_ERRORS,
	COUNTER_BUFFER_OVERRUNS,
	COUNTER_VL15_DROPPED,
	COUNTER_XMIT_DATA,
	COUNTER_RCV_DATA,
	COUNTER_XMIT_PACKETS,
	COUNTER_RCV_PACKETS,
	COUNTER_XMIT_WAIT,
	COUNTER_QP1_DROPPED,

	COUNTER_UNICAST_XMIT_PACKETS,
	COUNTER_UNICAST_RCV_PACKETS,
	COUNTER_MULTICAST_XMIT_PACKETS,
	COUNTER_MULTICAST_RCV_PACKETS,

	COUNTER_LOCAL_PHYSICAL_ERRORS,
	COUNTER_MALFORMED_PACKETS,
	COUNTER_BUFFER_OVERRUN_ERRORS,
	COUNTER_DLID_MAPPING_ERRORS,
	COUNTER_VL_MAPPING_ERRORS,
	COUNTER_LOOPING_ERRORS,

	COUNTER_INACTIVE_DISCARDS,
	COUNTER_NEIGHBOR_MTU_DISCARDS,
	COUNTER_LIFETIME_DISCARDS,
	COUNTER_HOQ_LIFETIME_DISCARDS,

	COUNTER_SYNC_HEADER_ERRORS,
	COUNTER_UNKNOWN_BLOCKS,
	COUNTER_LANE_ERRORS, /* three arrays, by lane */

	COUNTER_XMIT_DATA_SL = COUNTER_LANE_ERRORS + 3 * LANE_COUNT,
	COUNTER_RCV_DATA_SL = COUNTER_XMIT_DATA_SL + SL_COUNT,
	COUNTER_COUNT = COUNTER_RCV_DATA_SL + SL_COUNT,
};

/* PortCounters shows the first counters in narrow fields, which are reset on their own. */
#define NARROW_COUNTERS (COUNTER_QP1_DROPPED + 1)

enum counter_view {
	VIEW_WIDE,
	VIEW_NARROW,
};

/* As perfquery prints it. */
const char *counter_name(enum counter counter);
/* In any case. Returns 0 or -ENOENT. */
int counter_find(const char *name, enum counter *counter);

uint64_t counter_read(const struct node_port *port, enum counter counter, enum counter_view view,
		      uint64_t now);

/* Allocates the counters, after which no change can fail. Returns 0 or -ENOMEM. */
int port_prepare_counters(struct node_port *port);
void port_free_counters(struct node_port *port);

void counter_write(struct node_port *port, enum counter counter, enum counter_view view,
		   uint64_t value, uint64_t now);

/* To both views. Prepares the counters, and loses the amount if that fails. */
void counter_add(struct node_port *port, enum counter counter, uint64_t amount);

/* Makes a counter rise by itself; 0 stops that. Returns 0 or -ENOMEM. */
int counter_ramp(struct node_port *port, enum counter counter, uint64_t per_second, uint64_t now);
uint64_t counter_ramp_rate(const struct node_port *port, enum counter counter);
void counters_stop_ramps(struct node_port *port, uint64_t now);

/* The part of the next that few ports need. */
void counters_count_details(struct node_port *from, uint8_t sl, struct port_traffic traffic);

/* Counts packets that went from @from to its peer. */
static inline void counters_count_traffic(struct node_port *from, uint8_t sl,
					  struct port_traffic traffic)
{
	struct node_port *to = from->peer;

	if (sl || from->counters || to->counters)
		counters_count_details(from, sl, traffic);
	from->transmitted.packets += traffic.packets;
	from->transmitted.words += traffic.words;
	to->received.packets += traffic.packets;
	to->received.words += traffic.words;
}
