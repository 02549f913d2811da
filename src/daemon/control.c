#include "gsad/daemon/control.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gsad/daemon/daemon.h"

#define MAX_REQUEST (2U << 20)	    /* which holds the largest scenario */
#define MAX_UNREAD_ITEMS (8U << 20) /* in bytes */

struct connection {
	struct list link;
	struct daemon *daemon;
	struct bufferevent *stream;
	struct timer deadline;
	json_t *request;
	bool listing; /* some items of a long list have been written */
	struct call call;
};

static struct connection *connection_of(struct call *call)
{
	return container_of(call, struct connection, call);
}

static void end_call(struct call *call)
{
	void (*closed)(struct call *) = call->closed;

	call->closed = NULL;
	call->end = NULL;
	if (closed)
		closed(call);
}

static void destroy(struct connection *connection)
{
	end_call(&connection->call);
	timer_stop(&connection->daemon->loop.timers, &connection->deadline);
	bufferevent_free(connection->stream);
	json_decref(connection->call.result);
	json_decref(connection->request);
	list_remove(&connection->link);
	free(connection);
}

static void lose_patience(struct timer *timer)
{
	destroy(container_of(timer, struct connection, deadline));
}

static void start_deadline(struct connection *connection)
{
	timer_start(&connection->daemon->loop.timers, &connection->deadline,
		    CLIENT_PATIENCE_SECONDS * SECOND, lose_patience);
}

static void hang_up(struct bufferevent *stream UNUSED, short what, void *context)
{
	struct connection *connection = context;

	if (what & BEV_EVENT_EOF && connection->call.end)
		connection->call.end(&connection->call);
	else
		destroy(connection);
}

static void all_written(struct bufferevent *stream UNUSED, void *connection)
{
	destroy(connection);
}

/* Takes @value. A line is written whole or not at all. */
static int write_line(struct connection *connection, const char *kind, json_t *value)
{
	char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
	int written = text ? evbuffer_add_printf(bufferevent_get_output(connection->stream),
						 "{\"%s\":%s}\n", kind, text)
			   : -1;

	free(text);
	json_decref(value);
	return written < 0 ? -ENOBUFS : 0;
}

const char *call_argument(const struct call *call, size_t index)
{
	const json_t *arguments = json_object_get(call->request, "arguments");

	return json_string_value(json_array_get(arguments, index)) ?: "";
}

int call_list(struct call *call, int (*more)(struct call *call, json_t *items), void *context)
{
	call->more = more;
	call->context = context;
	call->result = call->result ?: json_array();
	return call->result ? 0 : error_no_memory(&call->error);
}

size_t call_room(struct call *call)
{
	size_t unread = evbuffer_get_length(bufferevent_get_output(connection_of(call)->stream));

	return MAX_UNREAD_ITEMS - MIN(unread, MAX_UNREAD_ITEMS);
}

int call_send(struct call *call, json_t *item)
{
	if (call_room(call))
		return write_line(connection_of(call), "item", item);
	json_decref(item);
	return -ENOBUFS;
}

int call_send_bytes(struct call *call, json_t *item, const void *bytes, size_t size)
{
	struct evbuffer *output = bufferevent_get_output(connection_of(call)->stream);
	struct evbuffer *tail = evbuffer_new();
	int err = -ENOBUFS;

	/* Moving the tail cannot fail, so no item goes without its bytes. */
	if (tail && !evbuffer_add(tail, bytes, size) &&
	    !json_object_set_new(item, "bytes", json_count(size)))
		err = write_line(connection_of(call), "item", json_incref(item));
	if (!err)
		evbuffer_add_buffer(output, tail);
	if (tail)
		evbuffer_free(tail);
	json_decref(item);
	return err;
}

/* Writes @value without so many bytes of its start and end. */
static int write_part(struct connection *connection, const char *before, const json_t *value,
		      size_t start, size_t end)
{
	char *text = json_dumps(value, JSON_COMPACT);
	int written =
		text ? evbuffer_add_printf(bufferevent_get_output(connection->stream), "%s%.*s",
					   before, (int)(strlen(text) - start - end), text + start)
		     : -1;

	free(text);
	return written < 0 ? -ENOMEM : 0;
}

/* What is left of the result after the last item of its list. */
static const char *list_ending(const struct call *call)
{
	return json_is_array(call->result) ? "]" : "]}";
}

/* Each slice waits until the last has been sent, so a list takes no more memory than that. */
static void write_slice(struct bufferevent *stream, void *context)
{
	struct connection *connection = context;
	struct call *call = &connection->call;
	json_t *items = json_array();
	int err = items ? call->more(call, items) : -ENOMEM;

	if (!err && json_array_size(items)) {
		err = write_part(connection, connection->listing ? "," : "", items, 1, 1);
		connection->listing = true;
		start_deadline(connection);
	} else if (!err) {
		err = evbuffer_add_printf(bufferevent_get_output(stream), "%s}\n",
					  list_ending(call)) < 0;
		bufferevent_setcb(stream, NULL, all_written, hang_up, connection);
	}
	json_decref(items);
	if (err)
		destroy(connection);
}

void call_finish(struct call *call, int err)
{
	struct connection *connection = connection_of(call);
	bool in_slices = !err && call->more;

	/* Without its start, the rest of a list would be nonsense. */
	if (in_slices &&
	    write_part(connection, "{\"result\":", call->result, 0, strlen(list_ending(call)))) {
		err = error_no_memory(&call->error);
		in_slices = false;
	}
	if (err)
		write_line(connection, "error",
			   json_text(call->error.text, sizeof(call->error.text)));
	else if (!in_slices)
		write_line(connection, "result",
			   call->result ? json_incref(call->result) : json_object());
	call->end = NULL;
	if (!in_slices)
		end_call(call);
	bufferevent_disable(connection->stream, EV_READ);
	bufferevent_setcb(connection->stream, NULL, in_slices ? write_slice : all_written, hang_up,
			  connection);
	start_deadline(connection);
}

const struct command *command_find(const struct command *table, const char *name)
{
	for (; table && table->name; table++)
		if (!strcmp(table->name, name))
			return table;
	return NULL;
}

static int run_command(struct daemon *daemon, struct call *call)
{
	const char *name = json_string_at(call->request, "command");

	for (size_t i = 0; i < daemon->part_count; i++) {
		const struct command *command = command_find(daemon->parts[i].part->commands, name);

		if (command)
			return command->run(daemon->parts[i].state, call);
	}
	return error_set(&call->error, EINVAL, "this gsad serves %s, and has no command \"%s\"",
			 daemon->subnet ? "a soft subnet" : "hardware ports", name);
}

static int run_request(struct connection *connection, size_t length)
{
	struct evbuffer *input = bufferevent_get_input(connection->stream);
	const char *line = (const char *)evbuffer_pullup(input, (ev_ssize_t)length);
	struct call *call = &connection->call;
	json_error_t problem;

	if (!line)
		return error_no_memory(&call->error);
	call->request = connection->request = json_loadb(line, length, 0, &problem);
	evbuffer_drain(input, evbuffer_get_length(input));
	if (!call->request)
		return error_set(&call->error, EINVAL, "the request is not JSON: %s", problem.text);
	return run_command(connection->daemon, call);
}

static void read_request(struct bufferevent *stream, void *context)
{
	struct evbuffer *input = bufferevent_get_input(stream);
	struct connection *connection = context;
	struct call *call = &connection->call;
	ev_ssize_t end;
	int err;

	if (connection->request) { /* an open call reads on only to see the client go */
		evbuffer_drain(input, evbuffer_get_length(input));
		return;
	}
	end = evbuffer_search(input, "\n", 1, NULL).pos;
	if (end < 0 && evbuffer_get_length(input) < MAX_REQUEST)
		return;

	timer_stop(&connection->daemon->loop.timers, &connection->deadline);
	err = end < 0 ? error_set(&call->error, E2BIG, "a request may have %u bytes", MAX_REQUEST)
		      : run_request(connection, (size_t)end);
	if (err != CALL_OPEN)
		call_finish(call, err);
}

void calls_accept(struct daemon *daemon, int fd)
{
	struct connection *connection = calloc(1, sizeof(*connection));

	if (connection)
		connection->stream =
			bufferevent_socket_new(daemon->loop.base, fd, BEV_OPT_CLOSE_ON_FREE);
	if (!connection || !connection->stream) {
		free(connection);
		close(fd);
		return;
	}
	connection->daemon = daemon;
	list_append(&daemon->calls, &connection->link);
	start_deadline(connection);
	bufferevent_set_max_single_write(connection->stream, MAX_UNREAD_ITEMS);
	bufferevent_setcb(connection->stream, read_request, NULL, hang_up, connection);
	if (bufferevent_enable(connection->stream, EV_READ))
		destroy(connection);
}

/* With as much as the socket takes at once: the daemon waits for no client. */
static void end_now(struct connection *connection)
{
	struct evbuffer *output = bufferevent_get_output(connection->stream);

	connection->call.end(&connection->call);
	evbuffer_unfreeze(output, true);
	evbuffer_write(output, bufferevent_getfd(connection->stream));
}

void calls_close(struct daemon *daemon)
{
	struct connection *connection;

	list_for_each_safe(connection, &daemon->calls, link) {
		if (connection->call.end)
			end_now(connection);
		destroy(connection);
	}
}
