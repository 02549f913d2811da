/*
 * Sleeping and being woken costs ten times what a MAD does, so each side of a ring looks for a
 * moment before it sleeps. That pays only while the other side is busy on another processor.
 * After each miss it therefore sits out twice as many chances as before.
 */
#pragma once

#include <stdbool.h>

#include "gsad/io/clock.h"

/* Zeroed to begin with. */
struct spin {
	uint8_t penalty;
	uint8_t sitting_out;
};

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
	for (start = monotonic_clock(); monotonic_clock() - start < limit;) {
		if (done(context)) {
			spin->penalty /= 2;
			return;
		}
	}
	spin->penalty = (uint8_t)(spin->penalty << 1 | 1);
	spin->sitting_out = spin->penalty;
}
