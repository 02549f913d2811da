/* What systemd expects of a service: readiness, a watchdog, a status line and a reload. */
#include <string.h>
#include <systemd/sd-daemon.h>

#include "parts.h"

#define NAMES_SIZE 1024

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

static json_t *split_names(char *names)
{
	json_t *array = json_array();
	char *rest;

	for (char *name = strtok_r(names, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
		name += strspn(name, " ");
		if (json_array_append_new(array, json_text(name, strlen(name)))) {
			json_decref(array);
			return NULL;
		}
	}
	return array;
}

/* Unlike SIGHUP, this has an answer, so `systemctl reload` can fail on a bad file. */
static int run_reload(void *state, struct call *call)
{
	struct systemd *systemd = state;
	char names[NAMES_SIZE];
	int err = daemon_reload(systemd->daemon, names, sizeof(names), &call->error);

	if (err)
		return err;
	call->result = json_pack("{s:o}", "need_restart", split_names(names));
	return call->result ? 0 : error_no_memory(&call->error);
}

static const struct command commands[] = {
	{ "reload", run_reload },
	{ 0 },
};

const struct daemon_part systemd_part = {
	.name = "systemd",
	.modes = MODE_ANY,
	.state_size = sizeof(struct systemd),
	.start = start,
	.stop = stop,
	.ports_scanned = describe,
	.commands = commands,
};
