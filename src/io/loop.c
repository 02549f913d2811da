#include "gsad/io/loop.h"

#include <time.h>
#include <unistd.h>

static uint64_t monotonic_now(const struct timers *timers UNUSED)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static void wake(evutil_socket_t fd UNUSED, short what UNUSED, void *context)
{
	struct loop *loop = context;

	loop->wakeup_due = TIME_NEVER;
}

int loop_init(struct loop *loop, struct error *error)
{
	*loop = (struct loop){ .timers.clock = monotonic_now, .wakeup_due = TIME_NEVER };
	loop->base = event_base_new();
	if (loop->base)
		loop->wakeup = evtimer_new(loop->base, wake, loop);
	if (!loop->wakeup) {
		loop_destroy(loop);
		return error_set(error, ENOMEM, "cannot create the event loop");
	}
	return 0;
}

void loop_destroy(struct loop *loop)
{
	if (loop->wakeup)
		event_free(loop->wakeup);
	if (loop->base)
		event_base_free(loop->base);
	*loop = (struct loop){ 0 };
}

/* Returns false if a timer is due already, so that the loop must not sleep. */
static bool arm_wakeup(struct loop *loop)
{
	uint64_t due = timers_next(&loop->timers);
	struct timeval delay;
	uint64_t now, microseconds;

	if (due == TIME_NEVER)
		return true;
	now = timers_now(&loop->timers);
	if (due <= now)
		return false;
	/* An early wake-up is harmless, and cheaper than moving it for every MAD. */
	if (due >= loop->wakeup_due)
		return true;

	microseconds = DIV_ROUND_UP(due - now, MICROSECOND);
	delay.tv_sec = (time_t)(microseconds / (SECOND / MICROSECOND));
	delay.tv_usec = (suseconds_t)(microseconds % (SECOND / MICROSECOND));
	if (evtimer_add(loop->wakeup, &delay))
		return false;
	loop->wakeup_due = due;
	return true;
}

int loop_run(struct loop *loop)
{
	while (!loop->stopped) {
		int flags = EVLOOP_ONCE | EVLOOP_NO_EXIT_ON_EMPTY;

		if (!arm_wakeup(loop))
			flags = EVLOOP_ONCE | EVLOOP_NONBLOCK;
		if (event_base_loop(loop->base, flags) < 0)
			return -EIO;
		timers_run(&loop->timers);
	}
	loop->stopped = false;
	return 0;
}

void loop_stop(struct loop *loop)
{
	loop->stopped = true;
}

struct event *loop_watch(struct loop *loop, int fd, event_callback_fn readable, void *context)
{
	struct event *event = event_new(loop->base, fd, EV_READ | EV_PERSIST, readable, context);

	if (event && !event_add(event, NULL))
		return event;
	if (event)
		event_free(event);
	close(fd);
	return NULL;
}

void loop_unwatch(struct event *event)
{
	int fd;

	if (!event)
		return;
	fd = event_get_fd(event);
	event_free(event);
	close(fd);
}
