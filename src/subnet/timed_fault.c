#include "timed_fault.h"

#include <stdlib.h>

struct timed_fault {
	struct list link; /* in subnet->faults.timed, oldest first */
	struct timed_fault *below, *above;
	struct subnet *subnet;
	uint64_t place;
	struct timer timer;
	struct earlier_state earlier;
	struct standing_fault change; /* listed if its fault leaves nothing else to list */
};

static struct timed_fault *top_of(const struct subnet *subnet, uint64_t place)
{
	return map_get(&subnet->faults.timed_by_place, place);
}

static void discard(struct timed_fault *timed)
{
	struct subnet *subnet = timed->subnet;

	if (timed->below)
		timed->below->above = timed->above;
	if (timed->above)
		timed->above->below = timed->below;
	else if (timed->below)
		map_put(&subnet->faults.timed_by_place, timed->place, timed->below);
	else
		map_remove(&subnet->faults.timed_by_place, timed->place);
	timer_stop(subnet->port.core->timers, &timed->timer);
	if (timed->change.serial)
		list_remove(&timed->change.link);
	list_remove(&timed->link);
	free(timed);
}

static void end(struct timer *timer)
{
	struct timed_fault *timed = container_of(timer, struct timed_fault, timer);
	struct timed_fault *above = timed->above;
	struct earlier_state earlier = timed->earlier;
	struct subnet *subnet = timed->subnet;

	discard(timed);
	if (above)
		above->earlier = earlier;
	for (size_t i = 0; !above && i < earlier.count; i++)
		fault_restore(subnet, &earlier.faults[i]);
}

int timed_fault_push(struct subnet *subnet, uint64_t place, uint64_t duration,
		     const struct earlier_state *earlier)
{
	struct timed_fault *timed = malloc(sizeof(*timed)), *below = top_of(subnet, place);

	if (!timed || map_put(&subnet->faults.timed_by_place, place, timed)) {
		free(timed);
		return -ENOMEM;
	}
	*timed = (struct timed_fault){
		.below = below, .subnet = subnet, .place = place, .earlier = *earlier
	};
	if (below)
		below->above = timed;
	list_append(&subnet->faults.timed, &timed->link);
	timer_start(subnet->port.core->timers, &timed->timer, duration, end);
	return 0;
}

void timed_fault_list(struct subnet *subnet, uint64_t place, const struct fault *change)
{
	struct standing_fault *entry = &top_of(subnet, place)->change;

	entry->fault = *change;
	entry->serial = ++subnet->faults.last_serial;
	list_append(&subnet->faults.standing, &entry->link);
}

void timed_fault_pop(struct subnet *subnet, uint64_t place)
{
	end(&top_of(subnet, place)->timer);
}

const struct fault *timed_fault_bottom(const struct subnet *subnet, uint64_t place)
{
	const struct timed_fault *timed = top_of(subnet, place);

	while (timed && timed->below)
		timed = timed->below;
	return timed ? &timed->earlier.faults[0] : NULL;
}

uint64_t fault_time_left(const struct subnet *subnet, const struct standing_fault *standing)
{
	const struct timed_fault *timed =
		fault_is_a_change(standing->fault.kind)
			? container_of(standing, const struct timed_fault, change)
			: top_of(subnet, fault_place(&standing->fault));
	uint64_t now = timers_now(subnet->port.core->timers);

	return timed ? MAX(timed->timer.due, now) - now : TIME_NEVER;
}

void timed_faults_cancel(struct subnet *subnet, uint64_t place)
{
	struct timed_fault *timed;

	while ((timed = top_of(subnet, place)))
		discard(timed);
}

/* The newest first, since an older one may need what that restores. */
void timed_faults_end_all(struct subnet *subnet)
{
	const struct list *all = &subnet->faults.timed;

	while (!list_empty(all))
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): what is freed has left the list */
		timed_fault_pop(subnet, container_of(all->prev, struct timed_fault, link)->place);
}

void timed_faults_destroy(struct subnet *subnet)
{
	struct timed_fault *timed;

	list_for_each_safe(timed, &subnet->faults.timed, link)
		discard(timed);
	map_clear(&subnet->faults.timed_by_place);
}
