/*
 * Sleeping and being woken costs ten times what a MAD does, so each side of a ring may wait awake
 * for a moment first. It spins if the other side is on another processor, and else lends it this
 * one.
 *
 * That pays only in a conversation of two: one thread that sends and receives, and a subnet that
 * answers at once. Any third party needs the processor, and does more in one go if the others
 * sleep. And it pays only while the other side is quick, so after each miss a side sits out twice
 * as many chances as before.
 */
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "gsad/io/clock.h"

/* In place of its processor, for a side that depends on a third party. */
#define SPIN_NOT_ALONE (-1)

/* A processor that is gone for longer went to somebody else, who would take the next loan too. */
#define SPIN_LONGEST_LOAN MILLISECOND
#define SPIN_LOAN_PAUSE (250 * MILLISECOND)

/* Zeroed to begin with. */
struct spin {
	int processor;
	uint8_t penalty;
	uint8_t sitting_out;
	uint64_t no_loan_before;
};

/* Tells the other side where this one runs, and spares its cache if it knows. */
static inline void spin_show(struct spin *spin, _Atomic int *shown, bool alone)
{
	spin->processor = alone ? sched_getcpu() : SPIN_NOT_ALONE;
	if (*shown != spin->processor)
		*shown = spin->processor;
}

/* Returns as soon as @done is true, or @limit has passed. @other is what the other side shows. */
static inline void spin_until(struct spin *spin, int other, uint64_t limit,
			      bool (*done)(const void *context), const void *context)
{
	bool lends = spin->processor == other;
	uint64_t start, now;

	if (spin->processor == SPIN_NOT_ALONE || other == SPIN_NOT_ALONE || done(context))
		return;
	if (spin->sitting_out) {
		spin->sitting_out--;
		return;
	}
	start = monotonic_clock();
	if (lends && start < spin->no_loan_before)
		return;
	do {
		if (lends)
			sched_yield();
		now = monotonic_clock();
		if (lends && now - start > SPIN_LONGEST_LOAN)
			spin->no_loan_before = now + SPIN_LOAN_PAUSE;
		if (done(context)) {
			spin->penalty /= 2;
			return;
		}
	} while (now - start < limit);
	spin->penalty = (uint8_t)(spin->penalty << 1 | 1);
	spin->sitting_out = spin->penalty;
}
