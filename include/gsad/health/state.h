/* Health's state file. docs/health-formats.md describes the format. */
#pragma once

#include "gsad/health/node_health.h"

#define SYSTEM_STATE_DIRECTORY "/var/lib/gsad"
#define HEALTH_STATE_NAME "health.json"

/* Under $STATE_DIRECTORY, or else beside the daemon's socket. "" if that is too long. */
void health_state_path(const char *socket_path, char path[static PATH_MAX]);

/* The moment of a reading or writing. The file has times of day, since it outlasts a boot. */
struct health_clock {
	uint64_t now; /* on the timers' clock */
	uint64_t wall;
	char boot[sizeof("01234567-89ab-cdef-0123-456789abcdef")];
};

json_t *health_state_json(const struct node_health *node, const struct health_clock *clock);
/* Adds stopped monitors to a @node that has none. After a failure it still has none. */
int health_state_take(struct node_health *node, json_t *state, const struct health_clock *clock,
		      struct error *error);

/* At node->state_path. */
void health_state_load(struct node_health *node);
int health_state_save(const struct node_health *node, struct error *error);
