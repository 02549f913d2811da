/*
 * What is known of one port's link, and the verdict on it. There is no I/O here, and the time is
 * handed in. A zeroed record is that of a port of which nothing is known.
 */
#pragma once

#include "gsad/check/verdict.h"
#include "gsad/config/config.h"
#include "gsad/core/port.h"
#include "gsad/hw/scan.h"
#include "gsad/wire/smp.h"

#define HEALTH_MAX_FLAPS 64
/* A rise is remembered for its window, and for at most one such part of it longer. */
#define HEALTH_WINDOW_PARTS 16

enum health_check {
	HEALTH_STATE,
	HEALTH_FLAPS,
	HEALTH_RATE,
	HEALTH_UPLINKS,
	HEALTH_MANAGER,
	HEALTH_ERRORS,
	HEALTH_SATURATED,
	HEALTH_CHECKS,
};

/* Stable, for JSON and metrics. */
extern const char *const health_check_names[HEALTH_CHECKS];

enum link_end {
	END_OWN,
	END_PEER,
	LINK_ENDS,
};

struct health_counter {
	uint64_t total; /* of the rises since gsad started */
	struct health_rise {
		uint64_t amount;
		uint64_t first, last; /* when */
	} rises[HEALTH_WINDOW_PARTS + 1];
	uint8_t newest;
};

struct health_end {
	struct counts latest; /* of each counter; what is not present has no base for a rise yet */
	uint64_t read_at;
	struct health_counter counters[ERROR_COUNTERS];
};

/* The far end of the cable. */
struct health_peer {
	uint64_t guid; /* 0 if it has never answered */
	uint8_t port;
	uint8_t uplink; /* a port of its own that has led to another switch, or 0 */
	char description[NODE_DESCRIPTION_SIZE + 1];
};

struct health {
	/* The owner keeps these current. */
	char name[PORT_NAME_SIZE]; /* "mlx5_0/1", or on a soft subnet "h0:1"; not escaped */
	enum link_layer link_layer;
	struct config_health limits;
	bool gone; /* the device has been removed */
	enum physical_state physical_state;
	struct link_rate rate;
	uint8_t widths; /* that the port supports; 0 if it does not say */
	uint16_t sm_lid;
	bool manager_silent;
	bool cut_off; /* its switch has no link to another any more */

	/* What has been learnt. */
	bool unsaved;
	enum port_state state;
	bool was_up;
	struct link_rate best_reached;
	struct link_rate best_common; /* that both ends support */
	struct health_peer peer;
	struct health_end ends[LINK_ENDS];
	uint64_t downs; /* the larger of the next two, since each may miss what the other sees */
	uint64_t downs_seen, downs_counted;
	uint64_t down_times[HEALTH_MAX_FLAPS]; /* the latest first */
	uint8_t down_count;
};

/* Leaving Active counts as going down once, however often it is reported. Set the rate first. */
void health_note_state(struct health *health, enum port_state state, uint64_t now);

/* The first reading of a counter only sets its base, and a fall means a reset. */
void health_note_counts(struct health *health, enum link_end which, const struct counts *counts,
			uint64_t now);

/* Leaves peer.uplink as it is, unless this is another node. */
void health_note_peer(struct health *health, const struct health_peer *peer,
		      struct link_rate best_common);

/* After a repair: all that was learnt, but for the totals. */
void health_forget(struct health *health);

/* The kernel's name for it. On Ethernet, three of an interface's statistics take their place. */
const char *health_counter_name(const struct health *health, enum counter counter);

/* The rate below which the link is at fault, in Mb/s; 0 if any will do. */
uint32_t health_expected_mbps(const struct health *health);

/* Whether a rise in it is a finding. Flaps are counted apart, so not LinkDownedCounter. */
bool health_judges(const struct health *health, enum link_end end, enum counter counter);

/*
 * Adds the port's findings, with its name as their subject. Unless it is @needed, a port that has
 * never been up may stay down.
 */
void health_judge(const struct health *health, bool needed, uint64_t now,
		  struct findings *findings);

/* Whether no job should start on the node. */
static inline bool finding_is_local_error(const struct finding *finding)
{
	return finding->severity == SEVERITY_ERROR && finding->blame == BLAME_LOCAL;
}

/* The port that a finding of health is about, or NULL if it is about the node. */
static inline const char *finding_port(const struct finding *finding)
{
	return finding->subjects.count ? finding->subjects.items->name : NULL;
}

/* Puts local errors first, and keeps the order otherwise. Returns how many those are. */
size_t health_rank(struct findings *findings);
