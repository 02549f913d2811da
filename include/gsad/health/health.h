/*
 * Judges one port from what it is told. There is no I/O here, and the time is handed in.
 * A zeroed record is that of a port of which nothing is known.
 */
#pragma once

#include "gsad/wire/smp.h"

#define HEALTH_MAX_FLAPS 64
#define HEALTH_MAX_COUNTERS 16
#define HEALTH_MAX_FINDINGS (CHECK_ERRORS + HEALTH_MAX_COUNTERS)
#define HEALTH_TEXT_SIZE 160
/* A rise is remembered for its window, and for at most one such part of it longer. */
#define HEALTH_WINDOW_PARTS 16

struct health_limits {
	uint32_t expected_mbps; /* 0 if any rate will do */
	uint32_t flap_count;	/* 1 to HEALTH_MAX_FLAPS */
	uint64_t flap_window;
	uint32_t error_threshold;
	uint64_t error_window;
};

enum health_check {
	CHECK_STATE,
	CHECK_FLAPS,
	CHECK_RATE,
	CHECK_MANAGER,
	CHECK_ERRORS,
	CHECK_COUNT,
};

/* "state", "flaps", "rate", "manager", "errors". Stable, for JSON and metrics. */
const char *health_check_name(enum health_check check);

struct health_finding {
	enum health_check check;
	const char *counter; /* for CHECK_ERRORS; otherwise NULL */
	unsigned int id;     /* the same while the finding lasts; below HEALTH_MAX_FINDINGS */
	char text[HEALTH_TEXT_SIZE];
};

struct health_counter {
	const char *name;
	uint64_t value;
	uint64_t total; /* of the rises since the first reading */
	bool saturated;
	struct health_rise {
		uint64_t amount;
		uint64_t first, last; /* when */
	} rises[HEALTH_WINDOW_PARTS + 1];
	uint8_t newest;
};

struct health {
	struct health_limits limits; /* may be changed at any time */

	/* The owner keeps these current. */
	bool gone; /* the device has been removed */
	enum physical_state physical_state;
	struct link_rate rate;
	uint16_t sm_lid;
	bool manager_silent;

	enum port_state state;
	uint64_t downs; /* the larger of the next two, since each may miss what the other sees */
	uint64_t downs_seen, downs_counted;
	uint64_t down_times[HEALTH_MAX_FLAPS]; /* the latest, as a ring */
	bool has_down_counter;
	uint64_t down_counter;
	struct health_counter counters[HEALTH_MAX_COUNTERS];
	size_t counter_count;
};

/* Leaving Active counts as going down once, however often it is reported. */
void health_note_state(struct health *health, enum port_state state, uint64_t now);

/* A reading of the port's own count of downs, which also has those that raised no event. */
void health_note_downs(struct health *health, uint64_t value, uint64_t ceiling, uint64_t now);

/*
 * A reading of an error counter. The first only sets the base, and a fall means a reset.
 * @name must last. Counters past HEALTH_MAX_COUNTERS are ignored.
 */
void health_note_errors(struct health *health, const char *name, uint64_t value, uint64_t ceiling,
			uint64_t now);

/* Returns how many findings there are. */
size_t health_judge(const struct health *health, uint64_t now,
		    struct health_finding findings[static HEALTH_MAX_FINDINGS]);
