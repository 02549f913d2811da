/* The fabric watcher: its port, what points it at changes, and `gsactl fabric`. */
#include "gsad/daemon/watch.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "gsad/daemon/hardware.h"
#include "gsad/hw/sa_port.h"
#include "gsad/io/clock.h"
#include "gsad/io/log.h"
#include "gsad/io/state_file.h"
#include "gsad/subnet/subnet.h"
#include "parts.h"

#define CHOICE_PAUSE SECOND

struct watching {
	struct daemon *daemon;
	struct watch *watch;
	struct name_map names;
	char directory[PATH_MAX];
	const struct daemon_port *port; /* that it watches from, or NULL */
	struct timer choice;
	struct report_listener reports;
	struct port_listener events;
};

struct waiting_call {
	struct watch_waiter waiter;
	struct watch *watch;
	struct call *call;
};

struct watch *daemon_watch(const struct daemon *daemon)
{
	for (size_t i = 0; i < daemon->part_count; i++)
		if (daemon->parts[i].part == &watch_part)
			return ((const struct watching *)daemon->parts[i].state)->watch;
	return NULL;
}

struct watch *daemon_require_watch(const struct daemon *daemon, struct error *error)
{
	struct watch *watch = daemon_watch(daemon);

	if (!watch)
		error_format(
			error,
			"this gsad does not watch the fabric; set Watch = yes in [fabric], and restart it");
	return watch;
}

static void hear_report(struct report_listener *listener, const uint8_t *notice)
{
	watch_hear(container_of(listener, struct watching, reports)->watch, notice);
}

static void catch_up(struct report_listener *listener)
{
	watch_catch_up(container_of(listener, struct watching, reports)->watch);
}

/* A soft subnet tells at first hand, which leaves its Reports to the attached programs. */
static void hear_event(struct port_listener *listener, struct node_port *port,
		       enum port_event event)
{
	if (event == EVENT_LINK_DOWN || event == EVENT_LINK_UP || event == EVENT_CAPABILITY_CHANGE)
		watch_suspect(container_of(listener, struct watching, events)->watch,
			      port->node->guid);
}

static bool is_fit(const struct daemon_port *port)
{
	return !port->hw || (hardware_sa_port(port) && port_state(port->hw->local) == PORT_ACTIVE &&
			     config_watches_from(&port->daemon->config, port->name));
}

static void attach(struct watching *watching, const struct daemon_port *port)
{
	watching->port = port;
	if (port->hw) {
		sa_port_listen(hardware_sa_port(port), &watching->reports);
		log_info("%s: watching the fabric", port->name);
	} else {
		list_append(&port->mads->listeners, &watching->events.link);
	}
	watch_attach(watching->watch, port->mads,
		     port->hw ? port->hw->local : watching->daemon->subnet->origin);
}

static void choose_port(struct timer *timer)
{
	struct watching *watching = container_of(timer, struct watching, choice);
	const struct daemon_port *port;

	list_for_each(port, &watching->daemon->ports, link)
		if (!watching->port && is_fit(port))
			attach(watching, port);
	if (!watching->port)
		timer_start(&watching->daemon->loop.timers, timer, CHOICE_PAUSE, choose_port);
}

static void note_port(void *state UNUSED, const struct daemon_port *port, void *own)
{
	*(const struct daemon_port **)own = port;
}

static void close_port(void *state, void *own)
{
	struct watching *watching = state;

	if (watching->port != *(const struct daemon_port **)own)
		return;
	watch_detach(watching->watch);
	if (watching->port->hw)
		hardware_sa_port(watching->port)->listener = NULL;
	else
		list_remove(&watching->events.link);
	watching->port = NULL;
	timer_start(&watching->daemon->loop.timers, &watching->choice, CHOICE_PAUSE, choose_port);
}

static void finish_call(struct watch_waiter *waiter, const struct error *error)
{
	const struct waiting_call *waiting = container_of(waiter, struct waiting_call, waiter);
	struct call *call = waiting->call;

	if (error)
		call->error = *error;
	else
		call->result = json_incref(waiting->watch->report);
	call_finish(call, error ? -EIO : 0);
}

static void close_call(struct call *call)
{
	struct waiting_call *waiting = call->context;

	list_remove(&waiting->waiter.link);
	free(waiting);
}

/* Without a port the record is out of date, and there is nothing to wait for. */
static int report(struct watching *watching, struct call *call, bool accept)
{
	struct watch *watch = daemon_require_watch(watching->daemon, &call->error);
	struct waiting_call *waiting;

	if (!watch)
		return -EINVAL;
	if (!watching->port)
		return error_set(
			&call->error, ENODEV,
			"there is no Active InfiniBand port to watch the fabric from; see Port in [fabric]");
	if (watch->report && !accept) {
		call->result = json_incref(watch->report);
		return 0;
	}
	waiting = malloc(sizeof(*waiting));
	if (!waiting)
		return error_no_memory(&call->error);
	*waiting = (struct waiting_call){ { .accepts = accept, .done = finish_call }, watch, call };
	call->context = waiting;
	call->closed = close_call;
	watch_wait(watch, &waiting->waiter);
	return CALL_OPEN;
}

static int run_fabric(void *state, struct call *call)
{
	return report(state, call, false);
}

static int run_accept(void *state, struct call *call)
{
	return report(state, call, true);
}

static void add_status(void *state, json_t *status)
{
	const struct watching *watching = state;
	const struct watch *watch = watching->watch;

	if (!watch)
		return;
	json_object_set_new(
		status, "fabric",
		json_of({ "port",
			  watching->port ? json_string(watching->port->name) : json_null() },
			{ "directory",
			  watch->directory ? json_text(watch->directory, PATH_MAX) : json_null() },
			{ "nodes", json_count(watch->fabric.node_count) },
			{ "links", json_count(fabric_link_count(&watch->fabric)) },
			{ "rounds", json_count(watch->stats.rounds) },
			{ "sweeps", json_count(watch->stats.sweeps) },
			{ "rereads", json_count(watch->stats.rereads) },
			{ "failed_reads", json_count(watch->stats.failed_reads) },
			{ "mads", json_count(watch->budget.sent) }));
}

/* A soft subnet starts anew each time, so it keeps nothing unless it is told where. */
static const char *make_directory(struct watching *watching)
{
	const struct daemon *daemon = watching->daemon;

	state_path(daemon->subnet ? NULL : daemon->socket_path, "fabric", watching->directory);
	if (!*watching->directory)
		return NULL;
	if (!mkdir(watching->directory, ACCESSPERMS) || errno == EEXIST)
		return watching->directory;
	log_warning("cannot make %s, so nothing about the fabric will be kept: %m",
		    watching->directory);
	return NULL;
}

static uint64_t read_wall_clock(const struct timers *timers UNUSED)
{
	return wall_clock();
}

static int start(void *state, struct daemon *daemon, struct error *error)
{
	struct watching *watching = state;
	struct watch_options options = {
		.config = &daemon->config.fabric,
		.names = &watching->names,
		.timers = &daemon->loop.timers,
		.loop = &daemon->loop,
		.wall_clock = read_wall_clock,
	};
	int err;

	watching->daemon = daemon;
	if (!daemon->config.fabric.watch)
		return 0;
	watching->reports = (struct report_listener){ hear_report, catch_up };
	watching->events.event = hear_event;
	options.directory = make_directory(watching);
	err = name_map_load(&watching->names, daemon->options->name_map, &log_warner, error)
		      ?: watch_create(&watching->watch, &options, error);
	if (!err)
		choose_port(&watching->choice);
	return err;
}

static void stop(void *state)
{
	struct watching *watching = state;

	timer_stop(&watching->daemon->loop.timers, &watching->choice);
	watch_destroy(watching->watch);
	name_map_free(&watching->names);
}

static void reload(void *state)
{
	struct watch *watch = ((struct watching *)state)->watch;

	if (watch)
		watch_configure(watch);
}

static const struct command commands[] = {
	{ "fabric", run_fabric },
	{ "fabric accept", run_accept },
	{ 0 },
};

const struct daemon_part watch_part = {
	.name = "fabric watcher",
	.modes = MODE_ANY,
	.state_size = sizeof(struct watching),
	.start = start,
	.stop = stop,
	.reload = reload,
	.port = {
		.state_size = sizeof(struct daemon_port *),
		.configure = note_port,
		.close = close_port,
	},
	.status = add_status,
	.commands = commands,
};
