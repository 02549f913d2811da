#include "reroute.h"

#include <stdlib.h>

#include "gsad/sm/sm.h"

struct waiter {
	struct daemon *daemon;
	struct call *call;
	struct timer timer;
	uint64_t mark;
};

/* The SM works in every turn of the loop until it is done, so this never spins idle. */
static void check(struct timer *timer)
{
	struct waiter *waiter = container_of(timer, struct waiter, timer);

	if (sm_last_sweep(waiter->daemon->sm) >= waiter->mark)
		call_finish(waiter->call, 0);
	else
		timer_start(&waiter->daemon->loop.timers, timer, 0, check);
}

static void stop_waiting(struct call *call)
{
	struct waiter *waiter = call->context;

	timer_stop(&waiter->daemon->loop.timers, &waiter->timer);
	free(waiter);
}

int finish_when_rerouted(struct daemon *daemon, struct call *call)
{
	struct waiter *waiter;

	if (!daemon->sm)
		return 0;
	waiter = malloc(sizeof(*waiter));
	if (!waiter)
		return 0; /* the change is made all the same */
	*waiter = (struct waiter){ .daemon = daemon,
				   .call = call,
				   .mark = sm_next_sweep(daemon->sm) };
	call->context = waiter;
	call->closed = stop_waiting;
	timer_start(&daemon->loop.timers, &waiter->timer, 0, check);
	return CALL_OPEN;
}
