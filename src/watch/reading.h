#pragma once

#include "gsad/watch/watch.h"

/* One round may be late, and another lost. */
#define STALE_ROUNDS 3

/* Whether @counted, which may be NULL, still tells of the present. */
static inline bool reading_is_fresh(const struct watch *watch, const struct watch_port *counted,
				    uint64_t now)
{
	uint64_t round = MAX(watch->config->interval, watch->stats.round_time);

	return counted && counted->read_at + MAX(STALE_ROUNDS * round, SECOND) >= now;
}
