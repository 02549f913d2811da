#include "gsad/watch/damper.h"

#include <stdlib.h>

#define BURST_TIME (DAMPER_BURST * DAMPER_REFILL)

struct subject {
	struct list link;
	struct damper *damper;
	uint64_t key;
	uint64_t full_at;   /* when it has its whole burst again, and is forgotten */
	struct timer timer; /* for that, or for the turn of the held event */
	json_t *held;
	uint64_t repeats;
	bool flooded;
};

void damper_start(struct damper *damper, struct timers *timers,
		  void (*pass)(struct damper *damper, const json_t *event))
{
	*damper = (struct damper){ .timers = timers, .pass = pass };
	list_init(&damper->subjects);
}

static void release(struct subject *subject)
{
	if (subject->held)
		subject->damper->pass(subject->damper, subject->held);
	json_decref(subject->held);
	subject->held = NULL;
	subject->repeats = 0;
}

static void forget(struct timer *timer)
{
	struct subject *subject = container_of(timer, struct subject, timer);

	release(subject);
	timer_stop(subject->damper->timers, timer);
	map_remove(&subject->damper->by_key, subject->key);
	list_remove(&subject->link);
	free(subject);
}

void damper_stop(struct damper *damper)
{
	struct subject *subject;

	list_for_each_safe(subject, &damper->subjects, link)
		forget(&subject->timer);
	map_clear(&damper->by_key);
}

static void take_turn(struct timer *timer)
{
	struct subject *subject = container_of(timer, struct subject, timer);
	uint64_t now = timers_now(subject->damper->timers);

	subject->full_at = MAX(subject->full_at, now) + DAMPER_REFILL;
	timer_start(subject->damper->timers, timer, subject->full_at - now, forget);
	release(subject);
}

static struct subject *subject_for(struct damper *damper, uint64_t key)
{
	struct subject *subject = map_get(&damper->by_key, key);

	if (subject)
		return subject;
	subject = calloc(1, sizeof(*subject));
	if (!subject || map_put(&damper->by_key, key, subject)) {
		free(subject);
		return NULL;
	}
	subject->damper = damper;
	subject->key = key;
	list_append(&damper->subjects, &subject->link);
	return subject;
}

bool damper_offer(struct damper *damper, uint64_t key, json_t *event)
{
	struct subject *subject = subject_for(damper, key);
	uint64_t allowed = timers_now(damper->timers) + BURST_TIME - DAMPER_REFILL;

	if (!subject) {
		damper->pass(damper, event);
		return false;
	}
	if (subject->held)
		json_object_set_new(event, "repeats", json_count(++subject->repeats));
	json_decref(subject->held);
	subject->held = json_incref(event);
	if (subject->full_at <= allowed) {
		take_turn(&subject->timer);
		return false;
	}
	timer_start(damper->timers, &subject->timer, subject->full_at - allowed, take_turn);
	if (subject->flooded)
		return false;
	subject->flooded = true;
	return true;
}

json_t *damper_held(const struct damper *damper)
{
	json_t *events = json_array();
	const struct subject *subject;

	list_for_each(subject, &damper->subjects, link)
		if (subject->held)
			json_array_append(events, subject->held);
	return events;
}
