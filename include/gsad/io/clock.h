/* The machine's clocks, in nanoseconds. */
#pragma once

#include <time.h>

#include "gsad/util/time.h"

static inline uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

#define monotonic_clock() read_clock(CLOCK_MONOTONIC)
#define wall_clock() read_clock(CLOCK_REALTIME)
