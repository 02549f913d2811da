/*
 * A change to a soft subnet, as data. It is parsed from the words of a gsactl command, and prints
 * as such a command. Those that last, such as a cut link, stand in subnet->faults until undone.
 */
#pragma once

#include <stdio.h>

#include "gsad/subnet/subnet.h"
#include "gsad/util/random.h"
#include "gsad/wire/counter.h"

/* The kind, its command, what that names, and what value it takes. */
#define FAULT_KINDS(X)                              \
	X(DOWN, "link down", CABLE, NONE)           \
	X(UP, "link up", CABLE, NONE)               \
	X(FLAP, "link flap", CABLE, PERIOD)         \
	X(STALL, "link stall", CABLE, NONE)         \
	X(RATE, "link rate", CABLE, RATE)           \
	X(LOSS, "link loss", CABLE, SHARE)          \
	X(DELAY, "link delay", CABLE, TIME)         \
	X(PLUG, "link add", FREE_PORTS, ANY_RATE)   \
	X(UNPLUG, "link remove", CABLE_ENDS, NONE)  \
	X(MUTE, "node mute", HOST, NONE)            \
	X(UNMUTE, "node unmute", HOST, NONE)        \
	X(REBOOT, "node reboot", HOST, NONE)        \
	X(POWER_OFF, "node down", HOST, NONE)       \
	X(POWER_ON, "node up", HOST, NONE)          \
	X(REPLACE, "node replace", NODE, NEW_GUID)  \
	X(GUID, "node guid", NODE_OR_PORT, GUID)    \
	X(FIRMWARE, "node firmware", HOST, VERSION) \
	X(NODE_LOSS, "node loss", NODE, REQUESTS)   \
	X(COUNTER_SET, "counter set", PORT, COUNT)  \
	X(COUNTER_ADD, "counter add", PORT, COUNT)  \
	X(RAMP, "counter ramp", PORT, COUNT)        \
	X(CLEAR, "faults clear", SUBNET, NONE)

#define FAULT_MAX_ARGUMENTS 3

enum fault_kind {
#define FAULT_CONSTANT(kind, command, target, value) FAULT_##kind,
	FAULT_KINDS(FAULT_CONSTANT)
#undef FAULT_CONSTANT
};

struct fault {
	enum fault_kind kind;
	struct node *node;
	struct node_port *port;	 /* of that node; NULL if the fault is the whole node's */
	struct node_port *other; /* the second port, if the command names one */
	union {
		uint64_t time;
		double share;
		struct link_rate rate; /* zeroed: the best that both ends have */
		uint64_t amount;
		uint64_t guid;
		struct firmware_version firmware;
	};
	uint64_t duration;  /* after which what was there before returns; 0 for never */
	uint16_t attribute; /* of the requests that a node loses; 0 for all */
	uint8_t mgmt_class; /* likewise */
	enum counter counter;
	bool whole_host; /* it is done to each adapter of the node's host, and stands for each */
};

struct standing_fault {
	struct list link; /* in subnet->faults.standing, oldest first */
	uint64_t serial;  /* rises along that list, from 1 */
	struct fault fault;
	struct timer tick;    /* for one that sends traps */
	struct random random; /* for one that loses requests */
};

bool is_fault_command(const char *command);

/* An argument that was not given is "". Neither this nor fault_check() changes anything. */
int fault_parse(struct fault *fault, const struct node_set *nodes, const char *command,
		const char *const arguments[static FAULT_MAX_ARGUMENTS], struct error *error);

/* Whether it fits the cabling as that is now. */
int fault_check(const struct fault *fault, struct error *error);

/* Faults that replace each other have the same one. */
uint64_t fault_place(const struct fault *fault);

/* For recabling or a change of GUIDs that is yet to be applied: what would take it back. */
struct fault fault_reverse(const struct fault *fault);

/*
 * Checks it first. It replaces a standing fault in the same place. One with no duration also stops
 * the clocks of those that had one there.
 */
int fault_apply(struct subnet *subnet, const struct fault *fault, struct error *error);

/* Whether a node that it reboots or replaces is still off. */
bool fault_is_under_way(const struct subnet *subnet, const struct fault *fault);

/* TIME_NEVER if it does not end by itself. */
uint64_t fault_time_left(const struct subnet *subnet, const struct standing_fault *standing);

/* Whether the node that @mad has reached misses it. */
bool fault_loses(struct subnet *subnet, const struct mad *mad);

/*
 * One line, with no newline and no duration. Nodes go by GUID, since descriptions need not differ;
 * hosts by name.
 */
void fault_print(const struct fault *fault, FILE *out);

/* Frees them all, and undoes nothing. */
void faults_destroy(struct subnet *subnet);
