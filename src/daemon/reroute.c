#include "reroute.h"

#include <stdlib.h>

#include "gsad/sm/sm.h"

#define RESTART_POLL MILLISECOND

struct waiter {
	struct daemon *daemon;
	struct call *call;
	struct timer timer;
	uint64_t mark;
	struct fault fault;
};

/* The SM works in every turn of the loop until it is done, so this never spins idle. */
static void check(struct timer *timer)
{
	struct waiter *waiter = container_of(timer, struct waiter, timer);

	if (!waiter->daemon->sm || sm_last_sweep(waiter->daemon->sm) >= waiter->mark)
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

static void await_restart(struct timer *timer)
{
	struct waiter *waiter = container_of(timer, struct waiter, timer);
	struct daemon *daemon = waiter->daemon;

	if (fault_is_under_way(daemon->subnet, &waiter->fault)) {
		timer_start(&daemon->loop.timers, timer, RESTART_POLL, await_restart);
		return;
	}
	waiter->mark = daemon->sm ? sm_next_sweep(daemon->sm) : 0;
	check(timer);
}

int finish_when_restarted(struct daemon *daemon, struct call *call, const struct fault *fault)
{
	struct waiter *waiter = malloc(sizeof(*waiter));

	if (!waiter)
		return 0; /* the change is made all the same */
	*waiter = (struct waiter){ .daemon = daemon, .call = call, .fault = *fault };
	call->context = waiter;
	call->closed = stop_waiting;
	timer_start(&daemon->loop.timers, &waiter->timer, 0, await_restart);
	return CALL_OPEN;
}

int finish_when_rerouted(struct daemon *daemon, struct call *call)
{
	return finish_when_restarted(daemon, call, &(struct fault){ 0 });
}
