/* A port's performance counters: their names, where they stand, and what a rise in each means. */
#pragma once

#include "gsad/util/time.h"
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

	COUNTER_FEC_CORRECTED,
	COUNTER_FEC_UNCORRECTED,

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

	COUNTER_OP_RCV_PACKETS = COUNTER_RCV_DATA_SL + SL_COUNT,
	COUNTER_OP_RCV_DATA,
	COUNTER_XMIT_FLOW_PACKETS,
	COUNTER_RCV_FLOW_PACKETS,
	COUNTER_VL_OP_PACKETS,
	COUNTER_VL_OP_DATA = COUNTER_VL_OP_PACKETS + VL_COUNT,
	COUNTER_VL_FLOW_CONTROL_ERRORS = COUNTER_VL_OP_DATA + VL_COUNT,
	COUNTER_VL_XMIT_WAIT = COUNTER_VL_FLOW_CONTROL_ERRORS + VL_COUNT,
	COUNTER_VL_CONGESTION = COUNTER_VL_XMIT_WAIT + VL_COUNT,

	COUNTER_RCV_FECN = COUNTER_VL_CONGESTION + VL_COUNT,
	COUNTER_RCV_BECN,
	COUNTER_SL_RCV_FECN,
	COUNTER_SL_RCV_BECN = COUNTER_SL_RCV_FECN + SL_COUNT,
	COUNTER_XMIT_TIME_CONGESTED = COUNTER_SL_RCV_BECN + SL_COUNT,
	COUNTER_VL_XMIT_TIME_CONGESTED, /* none for VL 15 */
	COUNTER_COUNT = COUNTER_VL_XMIT_TIME_CONGESTED + VL_COUNT - 1,
};

/* The first counters are all errors, and every port has them. */
#define ERROR_COUNTERS (COUNTER_VL15_DROPPED + 1)

/* PortCounters shows the first counters in narrow fields, which are reset on their own. */
#define NARROW_COUNTERS (COUNTER_QP1_DROPPED + 1)

/* The counters that gsad reads from a port and judges. Soft ports also serve the rest. */
#define MAIN_COUNTERS (COUNTER_FEC_UNCORRECTED + 1)

/* The counters that packets move. Those after them only follow these, or are set by hand. */
#define BASIC_COUNTERS COUNTER_OP_RCV_PACKETS

/* Whose fault a rise shows. */
enum counter_cause {
	CAUSE_NONE,	     /* traffic, or what a sound link does too */
	CAUSE_CABLE,	     /* this link's cable, or a transceiver */
	CAUSE_LINK_DOWN,     /* this link, or a reboot at either end */
	CAUSE_UPSTREAM,	     /* another link, that the packets crossed before */
	CAUSE_CONGESTION,    /* also a port that is down further on */
	CAUSE_CONFIGURATION, /* partitions, or routes */
	CAUSE_MANAGEMENT,    /* more MADs than the port can take */
};

#define COUNTER_WINDOW (600 * SECOND)

struct counter_info {
	const char *name; /* ibquery's */
	const char *file; /* the kernel's, in a port's counters/; NULL if it has none */
	enum counter_cause cause;
	/* From what size on it is a finding; 0 for never. */
	uint32_t threshold;	  /* a rise within COUNTER_WINDOW */
	uint32_t total_threshold; /* a total of unknown age */
};

extern const struct counter_info counter_table[MAIN_COUNTERS];

/* The narrowest field that has it. */
const struct field *counter_field(enum counter counter);
/* The most that this field holds. The kernel's files stop there too, but for the traffic. */
uint64_t counter_ceiling(enum counter counter);
uint64_t counter_file_ceiling(enum counter counter);

/* As perfquery prints it. */
const char *counter_name(enum counter counter);
/* What an Ethernet interface has in its place, or NULL. */
const char *counter_statistic(enum counter counter);
/* By any of the names above, in any case. Returns 0 or -ENOENT. */
int counter_find(const char *name, enum counter *counter);
/* How many of what @name counts make one step of its counter: 4 for "xmit_bytes", else 1. */
unsigned int counter_unit(const char *name);

/* What a node's performance agent has, from its ClassPortInfo. */
struct pma_abilities {
	uint16_t capabilities;
	uint32_t capabilities2;
};

/* One reading of a port. A zeroed one has nothing. The masks have a bit for each counter. */
struct counts {
	uint64_t values[MAIN_COUNTERS]; /* as on the wire: data in words */
	uint32_t present;
	uint32_t saturated;
};

void counts_set(struct counts *counts, enum counter counter, uint64_t value, uint64_t ceiling);
void counts_add(struct counts *sum, const struct counts *counts);
/* In the unit that counter_table's name implies. */
uint64_t counts_shown(const struct counts *counts, enum counter counter);

/* These take whole responses. The extended counters come second, and replace the others. */
struct pma_abilities pma_abilities_of(const uint8_t *response);
bool pma_has_extended(struct pma_abilities abilities);
void counts_take(struct counts *counts, struct pma_abilities abilities, const uint8_t *response);
void counts_take_extended(struct counts *counts, struct pma_abilities abilities,
			  const uint8_t *response);
/* PortExtendedSpeedsCounters, in either of its layouts. */
void counts_take_fec(struct counts *counts, const uint8_t *response);
