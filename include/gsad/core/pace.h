/* A budget of MADs a second, which may be a share of a larger one. No second ever has more. */
#pragma once

#include "gsad/util/time.h"

/* What may be sent at once, in time: waking for each MAD would cost more than sending it. */
#define PACE_BURST (20 * MILLISECOND)

struct pace {
	struct pace *whole; /* is charged too; may be NULL */
	uint64_t gap;
	uint64_t earned_by; /* the time by which all so far will have been earned */
	uint64_t sent;
};

/* @per_second is at least 2. */
void pace_set(struct pace *pace, uint32_t per_second);

/* These take NULL for no limit. The first gives 0 if a MAD may be sent now. */
uint64_t pace_delay(const struct pace *pace, uint64_t now);
void pace_charge(struct pace *pace, uint64_t now);
