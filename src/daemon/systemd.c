/* What systemd expects of a service: readiness, a watchdog and a status line. */
#include <systemd/sd-daemon.h>

#include "parts.h"

/* Without systemd, sd_notify() does nothing and there is no watchdog. */
struct systemd {
	struct daemon *daemon;
	struct timer watchdog;
	uint64_t watchdog_interval;
};

/* From the event loop, so that it stops when the loop does. */
static void feed_watchdog(struct timer *timer)
{
	struct systemd *systemd = container_of(timer, struct systemd, watchdog);

	sd_notify(0, "WATCHDOG=1");
	timer_start(systemd->daemon->core.timers, timer, systemd->watchdog_interval, feed_watchdog);
}

/* The line in `systemctl status`. */
static void describe(void *state)
{
	const struct daemon *daemon = ((const struct systemd *)state)->daemon;
	const struct daemon_port *port;
	unsigned int count = 0;

	list_for_each(port, &daemon->ports, link)
		count++;
	if (daemon->subnet)
		sd_notify(0, "STATUS=Serving a soft subnet");
	else if (!count)
		sd_notify(0, "STATUS=Waiting for an RDMA port");
	else
		sd_notifyf(0, "STATUS=Serving %u port%s", count, count == 1 ? "" : "s");
}

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	struct systemd *systemd = state;
	uint64_t microseconds;

	systemd->daemon = daemon;
	if (sd_watchdog_enabled(0, &microseconds) > 0) {
		systemd->watchdog_interval = microseconds / 2 * MICROSECOND;
		feed_watchdog(&systemd->watchdog);
	}
	describe(systemd);
	sd_notify(0, "READY=1");
	return 0;
}

static void stop(void *state)
{
	struct systemd *systemd = state;

	timer_stop(systemd->daemon->core.timers, &systemd->watchdog);
	sd_notify(0, "STOPPING=1\nSTATUS=");
}

const struct daemon_part systemd_part = {
	.name = "systemd",
	.modes = MODE_ANY,
	.state_size = sizeof(struct systemd),
	.start = start,
	.stop = stop,
	.ports_scanned = describe,
};
