#include "gsad/daemon/daemon.h"

#include <signal.h>
#include <stdlib.h>

#include "gsad/hw/link.h"
#include "gsad/io/log.h"
#include "parts.h"

#define PART_ROW(name) &(name),
static const struct daemon_part *const all_parts[] = { DAEMON_PARTS(PART_ROW) };

_Static_assert(ARRAY_SIZE(all_parts) <= DAEMON_MAX_PARTS, "raise DAEMON_MAX_PARTS");

static void look_up_settings(struct daemon_port *port)
{
	const struct hw_link *hw = port->hw;

	config_for_port(&port->daemon->config, hw ? hw->id.device : "", hw ? hw->id.number : 0,
			&port->config);
}

/* @index, here and below, is a part's place in daemon->parts. */
static void configure_port(struct daemon_port *port, size_t index)
{
	const struct port_hooks *hooks = &port->daemon->parts[index].part->port;
	void **own = &port->states[index];

	if (!hooks->configure || (!port->mads && !hooks->without_mads))
		return;
	*own = *own ?: calloc(1, hooks->state_size);
	if (*own)
		hooks->configure(port->daemon->parts[index].state, port, *own);
	else
		log_error("%s: no %s here: out of memory", port->name,
			  port->daemon->parts[index].part->name);
}

static void close_port(struct daemon_port *port, size_t index)
{
	const struct port_hooks *hooks = &port->daemon->parts[index].part->port;

	if (port->states[index] && hooks->close)
		hooks->close(port->daemon->parts[index].state, port->states[index]);
	free(port->states[index]);
	port->states[index] = NULL;
}

static void configure_ports(struct daemon *daemon, size_t index)
{
	struct daemon_port *port;

	list_for_each(port, &daemon->ports, link)
		configure_port(port, index);
	if (daemon->parts[index].part->ports_scanned)
		daemon->parts[index].part->ports_scanned(daemon->parts[index].state);
}

void daemon_add_port(struct daemon *daemon, struct daemon_port *port, struct port *mads,
		     struct hw_link *hw)
{
	*port = (struct daemon_port){
		.daemon = daemon, .name = hw ? hw->name : mads->name, .mads = mads, .hw = hw
	};
	look_up_settings(port);
	list_append(&daemon->ports, &port->link);
	for (size_t i = 0; i < daemon->part_count; i++)
		configure_port(port, i);
}

void daemon_remove_port(struct daemon_port *port)
{
	if (!port->daemon)
		return;
	for (size_t i = port->daemon->part_count; i--;)
		close_port(port, i);
	list_remove(&port->link);
}

void daemon_ports_scanned(struct daemon *daemon)
{
	for (size_t i = 0; i < daemon->part_count; i++)
		if (daemon->parts[i].part->ports_scanned)
			daemon->parts[i].part->ports_scanned(daemon->parts[i].state);
}

void *daemon_port_state(const struct daemon_port *port, const struct daemon_part *part)
{
	for (size_t i = 0; i < port->daemon->part_count; i++)
		if (port->daemon->parts[i].part == part)
			return port->states[i];
	return NULL;
}

void daemon_port_status(const struct daemon_port *port, json_t *status)
{
	for (size_t i = 0; i < port->daemon->part_count; i++) {
		const struct port_hooks *hooks = &port->daemon->parts[i].part->port;

		if (hooks->status && (port->states[i] || !hooks->configure))
			hooks->status(port, port->states[i], status);
	}
}

void daemon_reload_parts(struct daemon *daemon)
{
	struct daemon_port *port;

	list_for_each(port, &daemon->ports, link)
		look_up_settings(port);
	for (size_t i = 0; i < daemon->part_count; i++) {
		if (daemon->parts[i].part->reload)
			daemon->parts[i].part->reload(daemon->parts[i].state);
		configure_ports(daemon, i);
	}
}

static void stop_part(const struct daemon_part *part, void *state)
{
	if (part->stop)
		part->stop(state);
	if (part->state_size)
		free(state);
}

static int start_part(struct daemon *daemon, const struct daemon_part *part, struct error *error)
{
	void *state = part->state_size ? calloc(1, part->state_size) : daemon;
	int err;

	if (!state)
		return error_no_memory(error);
	err = part->start ? part->start(state, daemon, error) : 0;
	if (err) {
		stop_part(part, state);
		return err;
	}
	daemon->parts[daemon->part_count].part = part;
	daemon->parts[daemon->part_count].state = state;
	configure_ports(daemon, daemon->part_count++);
	return 0;
}

static void stop_parts(struct daemon *daemon)
{
	while (daemon->part_count) {
		size_t last = --daemon->part_count;
		struct daemon_port *port;

		list_for_each(port, &daemon->ports, link)
			close_port(port, last);
		stop_part(daemon->parts[last].part, daemon->parts[last].state);
	}
}

/* A SIGHUP waits for the signals part, while SIGTERM and Ctrl-C may still end a long start. */
static void defer_reloads(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

static int serve(struct daemon *daemon, struct error *error)
{
	enum daemon_mode mode = daemon->options->topology ? MODE_SOFT : MODE_HARDWARE;
	int err = loop_init(&daemon->loop, error);

	defer_reloads();
	for (size_t i = 0; i < ARRAY_SIZE(all_parts) && !err; i++)
		if (all_parts[i]->modes & mode)
			err = start_part(daemon, all_parts[i], error);
	if (!err && loop_run(&daemon->loop))
		err = error_set(error, EIO, "the event loop failed");
	for (size_t i = 0; i < daemon->part_count; i++)
		if (daemon->parts[i].part->leave)
			daemon->parts[i].part->leave(daemon->parts[i].state);
	return err;
}

int daemon_run(const struct daemon_options *options)
{
	struct daemon *daemon = calloc(1, sizeof(*daemon));
	struct error error;
	int status;

	if (!daemon) {
		log_error("out of memory");
		return EXIT_FAILURE;
	}
	daemon->options = options;
	core_init(&daemon->core, &daemon->loop.timers, &daemon->config.gsa);
	list_init(&daemon->ports);
	list_init(&daemon->calls);

	if (serve(daemon, &error)) {
		log_error("%s", error.text);
		daemon->exit_status = EXIT_FAILURE;
	}
	calls_close(daemon); /* first, since open calls refer to parts */
	stop_parts(daemon);
	pool_destroy(&daemon->core.pool);
	loop_destroy(&daemon->loop);
	status = daemon->exit_status;
	free(daemon);
	return status;
}
