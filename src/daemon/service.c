#include "gsad/daemon/service.h"

#include <string.h>
#include <systemd/sd-daemon.h>

#include "gsad/daemon/hardware.h"

#define NAMES_SIZE 1024

/* Without systemd, sd_notify() does nothing and there is no watchdog. */
struct service {
	struct daemon *daemon;
	struct timer watchdog;
	uint64_t watchdog_interval;
	struct link_follower follower;
	unsigned int port_count; /* with those that carry no MADs */
};

/* From the event loop, so that it stops when the loop does. */
static void feed_watchdog(struct timer *timer)
{
	struct service *service = container_of(timer, struct service, watchdog);

	sd_notify(0, "WATCHDOG=1");
	timer_start(service->daemon->core.timers, timer, service->watchdog_interval, feed_watchdog);
}

/* The line in `systemctl status`. */
static void describe(const struct service *service)
{
	if (service->daemon->options->topology)
		sd_notify(0, "STATUS=Serving a soft subnet");
	else if (!service->port_count)
		sd_notify(0, "STATUS=Waiting for an RDMA port");
	else
		sd_notifyf(0, "STATUS=Serving %u port%s", service->port_count,
			   service->port_count == 1 ? "" : "s");
}

static void link_added(struct link_follower *follower, struct hw_link *link UNUSED)
{
	struct service *service = container_of(follower, struct service, follower);

	service->port_count++;
	describe(service);
}

static void link_removed(struct link_follower *follower, struct hw_link *link UNUSED)
{
	struct service *service = container_of(follower, struct service, follower);

	service->port_count--;
	describe(service);
}

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	struct service *service = state;
	uint64_t microseconds;

	service->daemon = daemon;
	if (sd_watchdog_enabled(0, &microseconds) > 0) {
		service->watchdog_interval = microseconds / 2 * MICROSECOND;
		feed_watchdog(&service->watchdog);
	}
	service->follower = (struct link_follower){ .added = link_added, .removed = link_removed };
	if (!daemon->subnet)
		hardware_follow(daemon, &service->follower);
	describe(service);
	sd_notify(0, "READY=1");
	return 0;
}

static void stop(void *state)
{
	struct service *service = state;

	hardware_unfollow(service->daemon, &service->follower);
	timer_stop(service->daemon->core.timers, &service->watchdog);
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
	struct service *service = state;
	char names[NAMES_SIZE];
	int err = daemon_reload(service->daemon, names, sizeof(names), &call->error);

	if (err)
		return err;
	call->result = json_pack("{s:o}", "need_restart", split_names(names));
	return call->result ? 0 : error_no_memory(&call->error);
}

static const struct command commands[] = {
	{ "reload", run_reload },
	{ 0 },
};

const struct daemon_part service_part = {
	.name = "service",
	.modes = MODE_ANY,
	.state_size = sizeof(struct service),
	.start = start,
	.stop = stop,
	.commands = commands,
};
