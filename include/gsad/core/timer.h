/*
 * Timers on a clock that is handed in. A timer is embedded in its owner, and starting one
 * cannot fail. A zeroed timer is stopped.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gsad/util/time.h"

struct timer {
	void (*fire)(struct timer *timer);
	uint64_t due;
	uint64_t order; /* 0 while stopped */
	struct timer *child, *sibling, *previous;
};

struct timers {
	uint64_t (*clock)(const struct timers *timers);
	struct timer *first;
	uint64_t started;
};

static inline uint64_t timers_now(const struct timers *timers)
{
	return timers->clock(timers);
}

/* When the next timer is due, or TIME_NEVER. */
static inline uint64_t timers_next(const struct timers *timers)
{
	return timers->first ? timers->first->due : TIME_NEVER;
}

/*
 * Fires the timers that are due, in order. Those that they start wait for the next call, so
 * long work that goes on with a delay of 0 lets I/O in between.
 */
void timers_run(struct timers *timers);

static inline bool timer_running(const struct timer *timer)
{
	return timer->order;
}

/* Starts or restarts. The timer is stopped by the time @fire runs, and may be freed there. */
void timer_start(struct timers *timers, struct timer *timer, uint64_t delay,
		 void (*fire)(struct timer *timer));
void timer_stop(struct timers *timers, struct timer *timer);
