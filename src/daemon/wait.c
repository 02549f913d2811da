/* `gsactl wait`, for a port and for the subnet. */
#include <stdlib.h>
#include <strings.h>

#include "gsad/sm/sm.h"
#include "gsad/subnet/ready.h"
#include "parts.h"
#include "reroute.h"

/*
 * A manager's Sets raise few events, so the subnet is looked at: for a tenth of the time at most.
 */
#define LOOK_INTERVAL (20 * MILLISECOND)
#define REST_FACTOR 10

struct waiter {
	struct daemon *daemon;
	struct call *call;
	struct node_port *port; /* NULL for the subnet */
	enum port_state state;
	bool seen; /* the port has been in that state, if only between two looks */
	uint64_t deadline;
	struct port_listener listener;
	struct timer timer;
};

static void stop_waiting(struct call *call)
{
	struct waiter *waiter = call->context;

	timer_stop(&waiter->daemon->loop.timers, &waiter->timer);
	list_remove(&waiter->listener.link);
	free(waiter);
	call->closed = NULL;
}

/* Returns 0, or -EAGAIN with what is still missing, or -ENOMEM. */
static int check_progress(const struct waiter *waiter, struct error *error)
{
	const struct node_port *port = waiter->port;
	const struct sm *sm = waiter->daemon->sm;

	if (port && !waiter->seen)
		return error_set(error, EAGAIN, "%s:%u is in the state %s", port->node->description,
				 port->number, port_state_name(port_state(port)));
	if (port)
		return 0;
	if (sm && sm_last_sweep(sm) < sm_next_sweep(sm))
		return error_set(error, EAGAIN, "the built-in SM is still sweeping");
	return subnet_check_ready(waiter->daemon->subnet, error);
}

static void finish(struct waiter *waiter, int err)
{
	struct daemon *daemon = waiter->daemon;
	struct call *call = waiter->call;

	stop_waiting(call);
	err = err ?: finish_when_rerouted(daemon, call);
	if (err != CALL_OPEN)
		call_finish(call, err);
}

static void look(struct timer *timer)
{
	struct waiter *waiter = container_of(timer, struct waiter, timer);
	struct timers *timers = &waiter->daemon->loop.timers;
	struct error *error = &waiter->call->error;
	uint64_t began = timers_now(timers), now, rest;
	int err = check_progress(waiter, error);

	now = timers_now(timers);
	rest = waiter->port ? TIME_NEVER : MAX(LOOK_INTERVAL, REST_FACTOR * (now - began));
	if (err != -EAGAIN)
		finish(waiter, err);
	else if (now >= waiter->deadline)
		finish(waiter, error_set(error, ETIMEDOUT, "timed out: %s", error->text));
	else if (MIN(rest, waiter->deadline) != TIME_NEVER)
		timer_start(timers, timer, MIN(rest, waiter->deadline - now), look);
}

static void hear_event(struct port_listener *listener, struct node_port *port,
		       enum port_event event UNUSED)
{
	struct waiter *waiter = container_of(listener, struct waiter, listener);

	if (port != waiter->port || port_state(port) != waiter->state)
		return;
	waiter->seen = true;
	timer_start(&waiter->daemon->loop.timers, &waiter->timer, 0, look);
}

static int begin(const struct waiter *wanted)
{
	struct timers *timers = &wanted->daemon->loop.timers;
	struct call *call = wanted->call;
	const json_t *timeout = json_object_get(call->request, "timeout");
	struct waiter *waiter = malloc(sizeof(*waiter));

	if (!waiter)
		return error_no_memory(&call->error);
	*waiter = *wanted;
	waiter->deadline =
		timeout ? timers_now(timers) + (uint64_t)MAX(json_integer_value(timeout), 0)
			: TIME_NEVER;
	waiter->seen = waiter->port && port_state(waiter->port) == waiter->state;
	waiter->listener.event = hear_event;
	list_append(&waiter->daemon->subnet->port.listeners, &waiter->listener.link);
	call->context = waiter;
	call->closed = stop_waiting;
	timer_start(timers, &waiter->timer, 0, look);
	return CALL_OPEN;
}

static int parse_wait(struct waiter *waiter, struct daemon *daemon, struct call *call)
{
	const char *state = call_argument(call, 1);

	*waiter = (struct waiter){ .daemon = daemon, .call = call };
	if (!strcasecmp(state, "down"))
		waiter->state = PORT_DOWN;
	else if (!strcasecmp(state, "active"))
		waiter->state = PORT_ACTIVE;
	else
		return error_set(&call->error, EINVAL, "wait for down or active, not \"%s\"",
				 state);
	return node_set_find_port(&daemon->subnet->nodes, call_argument(call, 0), &waiter->port,
				  &call->error);
}

static int check_wait(void *state, struct call *call)
{
	struct waiter waiter;

	return parse_wait(&waiter, state, call);
}

static int run_wait(void *state, struct call *call)
{
	struct waiter waiter;

	return parse_wait(&waiter, state, call) ?: begin(&waiter);
}

static int run_wait_subnet(void *state, struct call *call)
{
	return begin(&(struct waiter){ .daemon = state, .call = call });
}

static const struct command commands[] = {
	{ "wait", run_wait },
	{ "wait subnet", run_wait_subnet },
	{ 0 },
};

static const struct command checks[] = {
	{ "wait", check_wait },
	{ 0 },
};

const struct daemon_part wait_part = {
	.name = "wait",
	.modes = MODE_SOFT,
	.commands = commands,
	.checks = checks,
};
