/*
 * Faults that end by themselves. Those in one place form a stack: when the top one ends, what was
 * there before it returns, and one that ends under another passes that on to it.
 */
#pragma once

#include "gsad/subnet/fault.h"

/* The most that must return: a cable, and each fault that it had. */
#define MAX_RESTORED 5

struct earlier_state {
	struct fault faults[MAX_RESTORED]; /* to apply, in order */
	size_t count;
};

/* Starts the clock of a fault in @place. Returns 0 or -ENOMEM. */
int timed_fault_push(struct subnet *subnet, uint64_t place, uint64_t duration,
		     const struct earlier_state *earlier);

/* Has @change stand in the list of faults for as long as the top one in @place lasts. */
void timed_fault_list(struct subnet *subnet, uint64_t place, const struct fault *change);

/* Ends the top one in @place now. */
void timed_fault_pop(struct subnet *subnet, uint64_t place);

/* What @place will have when all its clocks have run out, or NULL if it has none. */
const struct fault *timed_fault_bottom(const struct subnet *subnet, uint64_t place);

/* Stops the clocks in @place, and restores nothing. */
void timed_faults_cancel(struct subnet *subnet, uint64_t place);

void timed_faults_end_all(struct subnet *subnet);
void timed_faults_destroy(struct subnet *subnet);

/*
 * In fault.c.
 * Whether it changes a cable, a part or a value, and so stands only while it is timed.
 */
bool fault_is_a_change(enum fault_kind kind);

/* In fault.c. Applies it, if the cabling still allows that, and leaves the clocks running. */
void fault_restore(struct subnet *subnet, const struct fault *fault);
