/*
 * Sleeping and being woken costs ten times what a MAD does, so each side of a ring looks for a
 * moment before it sleeps. That pays only while the other side is busy on another processor.
 * After each miss it therefore sits out twice as many chances as before.
 */
#pragma once

#include <stdbool.h>
#include <time.h>

#include "gsad/util/time.h"

/* Zeroed to begin with. */
struct spin {
	uint8_t penalty;
	uint8_t sitting_out;
};

static inline uint64_t monotonic_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* Returns as soon as @done is true, and after @limit at the latest. */
static inline void spin_until(struct spin *spin, uint64_t limit, bool (*done)(const void *context),
			      const void *context)
{
	uint64_t start;

	if (done(context))
		return;
	if (spin->sitting_out) {
		spin->sitting_out--;
		return;
	}
	for (start = monotonic_now(); monotonic_now() - start < limit;) {
		if (done(context)) {
			spin->penalty /= 2;
			return;
		}
	}
	spin->penalty = (uint8_t)(spin->penalty << 1 | 1);
	spin->sitting_out = spin->penalty;
}
