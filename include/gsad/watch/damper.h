/*
 * Keeps one subject's events from flooding out the others. Each subject may have DAMPER_BURST at
 * once, and then one for every DAMPER_REFILL. The latest that has to wait is held and passed on
 * later, with "repeats" for those before it, so the last word on a subject is always true.
 */
#pragma once

#include "gsad/core/timer.h"
#include "gsad/io/json.h"
#include "gsad/util/list.h"
#include "gsad/util/map.h"

#define DAMPER_BURST 8
#define DAMPER_REFILL (900 * SECOND)

struct damper {
	struct timers *timers;
	void (*pass)(struct damper *damper, const json_t *event);
	struct map by_key;
	struct list subjects;
};

void damper_start(struct damper *damper, struct timers *timers,
		  void (*pass)(struct damper *damper, const json_t *event));
/* Passes on all that is held. */
void damper_stop(struct damper *damper);

/* Passes on @event or holds it. Returns true for the first that a flood has held. */
bool damper_offer(struct damper *damper, uint64_t key, json_t *event);

/* An array of the events that are held. */
json_t *damper_held(const struct damper *damper);
