/* The watcher's history, and the commands that read it and its rates. */
#include "gsad/watch/history.h"

#include <stdlib.h>
#include <string.h>

#include "gsad/daemon/watch.h"
#include "gsad/io/clock.h"
#include "gsad/watch/top.h"
#include "parts.h"

struct state {
	struct daemon *daemon;
	struct history *history;
};

static uint64_t read_wall_clock(void)
{
	return wall_clock();
}

static int start(void *context, struct daemon *daemon, struct error *error)
{
	struct watch *watch = daemon_watch(daemon);
	struct state *state = context;

	state->daemon = daemon;
	state->history = watch ? history_start(watch, &daemon->loop.timers, read_wall_clock) : NULL;
	return watch && !state->history ? error_no_memory(error) : 0;
}

static void stop(void *context)
{
	history_stop(((struct state *)context)->history);
}

static int list_events(struct call *call, json_t *items)
{
	json_t *event;

	while (json_array_size(items) < CALL_SLICE && (event = event_reader_next(call->context)))
		if (json_array_append_new(items, event))
			return -ENOMEM;
	return 0;
}

static void close_reader(struct call *call)
{
	event_reader_close(call->context);
	free(call->context);
}

/* The client looks for @name in the events too, since the node may be gone. */
static json_t *find_node(const struct fabric *fabric, const char *name)
{
	struct fabric_node *node;
	struct fabric_port *port;
	struct error error;

	if (fabric_find(fabric, name, &node, &port, &error))
		return json_of({ "error", json_text(error.text, sizeof(error.text)) });
	return json_of({ "guid", json_identifier(node->guid) },
		       { "description", json_text(fabric_node_name(node), SIZE_MAX) },
		       { "port", port ? json_count(port->number) : NULL });
}

static int run_events(void *context, struct call *call)
{
	const struct state *state = context;
	const struct watch *watch = daemon_require_watch(state->daemon, &call->error);
	const char *name = call_argument(call, 0);
	struct event_reader *reader;
	int err;

	if (!watch)
		return -ENOENT;
	call->result = json_of({ "node", *name ? find_node(&watch->fabric, name) : NULL },
			       { "unwritten", history_unwritten(state->history) },
			       { "events", json_array() });
	reader = json_object_get(call->result, "events") ? malloc(sizeof(*reader)) : NULL;
	if (!reader)
		return error_no_memory(&call->error);
	call->context = reader;
	call->closed = close_reader;
	err = event_reader_open(reader, history_file(state->history));
	if (err)
		return error_set(&call->error, -err, "cannot read the history: %s", strerror(-err));
	return call_list(call, list_events, reader);
}

static int run_top(void *context, struct call *call)
{
	const struct watch *watch =
		daemon_require_watch(((struct state *)context)->daemon, &call->error);

	if (!watch)
		return -ENOENT;
	call->result =
		watch_top(watch, (size_t)json_integer_at(call->request, "links"), wall_clock());
	return call->result ? 0 : error_no_memory(&call->error);
}

static const struct command commands[] = {
	{ .name = "fabric events", .run = run_events },
	{ .name = "fabric top", .run = run_top },
	{ 0 },
};

const struct daemon_part history_part = {
	.name = "history",
	.modes = MODE_ANY,
	.state_size = sizeof(struct state),
	.start = start,
	.stop = stop,
	.commands = commands,
};
