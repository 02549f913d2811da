/* An event of the fabric's history is a JSON object, which docs/fabric-history.md describes. */
#pragma once

#include "gsad/io/json.h"

#define EVENT_KINDS(X)                                   \
	X(LINK_WENT_DOWN, "link-down", LOG_WARNING)      \
	X(LINK_CAME_UP, "link-up", LOG_NOTICE)           \
	X(LINK_BOUNCED, "link-bounced", LOG_WARNING)     \
	X(LINK_RATE, "link-rate", LOG_NOTICE)            \
	X(LINK_MOVED, "link-moved", LOG_NOTICE)          \
	X(FLAPPING, "flapping", LOG_WARNING)             \
	X(NODE_GONE, "node-gone", LOG_WARNING)           \
	X(NODE_BACK, "node-back", LOG_NOTICE)            \
	X(NODE_NEW, "node-new", LOG_NOTICE)              \
	X(NODE_MOVED, "node-moved", LOG_NOTICE)          \
	X(NODE_REPLACED, "node-replaced", LOG_NOTICE)    \
	X(NODE_RENAMED, "node-renamed", LOG_INFO)        \
	X(NODE_FIRMWARE, "node-firmware", LOG_INFO)      \
	X(SWITCH_REBOOT, "switch-reboot", LOG_WARNING)   \
	X(MANAGER_GONE, "manager-gone", LOG_WARNING)     \
	X(MANAGER_NEW, "manager-new", LOG_NOTICE)        \
	X(MANAGER_STATE, "manager-state", LOG_NOTICE)    \
	X(FINDING_OPENED, "finding-opened", LOG_WARNING) \
	X(FINDING_CLOSED, "finding-closed", LOG_NOTICE)  \
	X(ACCEPTED, "accepted", LOG_NOTICE)

enum event_kind {
#define EVENT_ENUMERATE(kind, name, priority) EVENT_##kind,
	EVENT_KINDS(EVENT_ENUMERATE)
#undef EVENT_ENUMERATE
	EVENT_UNKNOWN, /* from a later version */
};

const char *event_name(enum event_kind kind);
enum event_kind event_kind_of(const json_t *event);

/* With the text and the subjects of @about. @time is in nanoseconds since 1970. */
json_t *event_json(enum event_kind kind, uint64_t time, const struct finding *about);

/*
 * Its text, and what its other members add.
 * Returns a JSON string, escaped whatever the file had.
 */
json_t *event_sentence(const json_t *event);

/* To the journal, with fields; or else to standard error. */
void event_log(const json_t *event);

/* Whether one of its places has @guid, as JSON has it. */
bool event_is_at(const json_t *event, const char *guid);

/* The time that is at @key, or 0. */
uint64_t event_time(const json_t *event, const char *key);

/*
 * Takes @events, and gives them in the order of their times, without those that a switch's reboot
 * sums up. Those were written before anyone could know that the switch would be back.
 */
json_t *events_fold(json_t *events);

/* How long after a switch's return its links and findings may still be settling. */
#define EVENT_REBOOT_GRACE (120 * SECOND)
