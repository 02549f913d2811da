#include "gsad/io/loop.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include "gsad/io/clock.h"

static uint64_t monotonic_now(const struct timers *timers UNUSED)
{
	return monotonic_clock();
}

static void wake(evutil_socket_t fd, short what UNUSED, void *context)
{
	struct loop *loop = context;
	uint64_t expirations;

	if (read(fd, &expirations, sizeof(expirations)) > 0)
		loop->wakeup_due = TIME_NEVER;
}

/* libevent's own timers are milliseconds late, or else cost a system call in every turn. */
int loop_init(struct loop *loop, struct error *error)
{
	int fd;

	*loop = (struct loop){ .timers.clock = monotonic_now, .wakeup_due = TIME_NEVER };
	loop->base = event_base_new();
	fd = loop->base ? timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC) : -1;
	if (fd >= 0)
		loop->wakeup = loop_add_reader(loop, fd, wake, loop);
	if (!loop->wakeup) {
		error_format(error, "cannot create the event loop: %m");
		loop_destroy(loop);
		return -ENOMEM;
	}
	return 0;
}

void loop_destroy(struct loop *loop)
{
	loop_remove_reader(loop->wakeup);
	if (loop->base)
		event_base_free(loop->base);
	*loop = (struct loop){ 0 };
}

/* Returns false if a timer is due already, so that the loop must not sleep. */
static bool arm_wakeup(struct loop *loop)
{
	uint64_t due = timers_next(&loop->timers);
	const struct itimerspec when = { .it_value = { (time_t)(due / SECOND),
						       (long)(due % SECOND) } };

	if (due == TIME_NEVER)
		return true;
	if (due <= timers_now(&loop->timers))
		return false;
	/* An early wake-up is harmless, and cheaper than moving it for every MAD. */
	if (due >= loop->wakeup_due)
		return true;
	if (timerfd_settime(event_get_fd(loop->wakeup), TFD_TIMER_ABSTIME, &when, NULL))
		return false;
	loop->wakeup_due = due;
	return true;
}

int loop_run(struct loop *loop)
{
	while (!loop->stopped) {
		int flags = arm_wakeup(loop) ? EVLOOP_ONCE : EVLOOP_ONCE | EVLOOP_NONBLOCK;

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

struct event *loop_add_reader(struct loop *loop, int fd, event_callback_fn readable, void *context)
{
	struct event *event = event_new(loop->base, fd, EV_READ | EV_PERSIST, readable, context);

	if (event && !event_add(event, NULL))
		return event;
	if (event)
		event_free(event);
	close(fd);
	return NULL;
}

void loop_remove_reader(struct event *event)
{
	int fd;

	if (!event)
		return;
	fd = event_get_fd(event);
	event_free(event);
	close(fd);
}
