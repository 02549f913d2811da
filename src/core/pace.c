#include "gsad/core/pace.h"

#include "gsad/util/macros.h"

/* A second may begin with a burst, and has a MAD at both its ends. */
void pace_set(struct pace *pace, uint32_t per_second)
{
	pace->gap = DIV_ROUND_UP(SECOND + PACE_BURST, per_second - 1);
}

uint64_t pace_delay(const struct pace *pace, uint64_t now)
{
	uint64_t delay = 0;

	for (; pace; pace = pace->whole)
		if (pace->earned_by > now + PACE_BURST)
			delay = MAX(delay, pace->earned_by - now);
	return delay;
}

void pace_charge(struct pace *pace, uint64_t now)
{
	for (; pace; pace = pace->whole) {
		pace->earned_by = MAX(pace->earned_by, now) + pace->gap;
		pace->sent++;
	}
}
