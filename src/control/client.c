#include "gsad/control/client.h"

#include <event2/buffer.h>
#include <inttypes.h>
#include <string.h>

#include "gsad/io/clock.h"
#include "gsad/io/stop.h"
#include "gsad/util/socket_path.h"

#define DEFAULT_LIMIT (300 * SECOND)
#define QUIET_MS 1000 /* before gsad is asked whether it is alive */
/* Its loop never pauses for long, even on the largest subnet, but its machine may be busy. */
#define SILENCE_SECONDS 7
#define READ_SIZE (64 << 10)
#define GO_ON 1

struct reader {
	struct control_call *call;
	struct sockaddr_un address;
	int fd;
	struct evbuffer *input;
	bool line_ends; /* somewhere in the input, perhaps; spares searching a long line anew */
	json_t *reply;	/* one whose bytes have not all come yet */
	bool streaming;
};

int control_address(struct sockaddr_un *address, const char *socket)
{
	return socket ? socket_address(address, "", socket) : socket_client_address(address);
}

json_t *control_request(const char *command, char *const *words)
{
	json_t *arguments = json_array();

	/* JSON holds only UTF-8. Where gsad looks up a name, it reads the escapes. */
	for (; words && *words; words++)
		json_array_append_new(arguments,
				      json_string(*words) ?: json_text(*words, SIZE_MAX));
	return json_of({ "command", json_string(command) }, { "arguments", arguments });
}

static int fail_for_silence(const struct reader *reader)
{
	return error_set(&reader->call->error, ETIMEDOUT,
			 "gsad does not answer at %s; is it stopped, or stuck?",
			 reader->address.sun_path);
}

/* Returns the descriptor, or a negative errno. */
static int connect_and_send(const struct reader *reader, const char *line)
{
	/* Also for connect(), which waits while the backlog is full. */
	const struct timeval patience = { .tv_sec = SILENCE_SECONDS };
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), err;

	if (fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) &&
	    !connect(fd, (const struct sockaddr *)&reader->address, sizeof(reader->address))) {
		/* If gsad has hung up, reading says more than a failed write would. */
		if (send(fd, line, strlen(line), MSG_NOSIGNAL) >= 0)
			send(fd, "\n", 1, MSG_NOSIGNAL);
		return fd;
	}
	if (errno == EAGAIN)
		err = fail_for_silence(reader);
	else
		err = error_set(&reader->call->error, ENOTCONN, "cannot reach gsad at %s: %m; %s",
				reader->address.sun_path,
				errno == EACCES ? "only root and gsad's own user may"
						: "start it, or set GSAD_SOCKET");
	if (fd >= 0)
		close(fd);
	return err;
}

/* An empty request costs gsad nothing, and its refusal shows that the loop turns. */
static int check_alive(const struct reader *reader)
{
	int probe = connect_and_send(reader, "{}");
	struct pollfd fds[] = { { reader->fd, POLLIN, 0 }, { probe, POLLIN, 0 } };
	bool alive;

	/* A gsad that is ending takes no new call, but may still finish ours. */
	if (probe < 0)
		return probe == -ETIMEDOUT ? probe : 0;
	alive = poll(fds, ARRAY_SIZE(fds), SILENCE_SECONDS * 1000) != 0;
	close(probe);
	return alive ? 0 : fail_for_silence(reader);
}

static int await_reply(const struct reader *reader)
{
	uint64_t start = monotonic_clock(), limit = reader->call->limit ?: DEFAULT_LIMIT;
	struct pollfd input = { reader->fd, POLLIN, 0 };
	int err = 0;

	while (!err && poll(&input, 1, QUIET_MS) <= 0) {
		if (monotonic_clock() - start >= limit)
			return error_set(&reader->call->error, ETIMEDOUT,
					 "gsad runs, but does not answer this within %" PRIu64 " s",
					 limit / SECOND);
		err = check_alive(reader);
	}
	return err;
}

/* False if the stream is stopped first. */
static bool await_item(const struct reader *reader)
{
	const int *until = reader->call->until;
	struct pollfd fds[] = { { reader->fd, POLLIN, 0 }, { until ? *until : -1, POLLIN, 0 } };

	while (wait_unless_stopped(fds, ARRAY_SIZE(fds), TIME_NEVER) && !fds[1].revents)
		if (fds[0].revents)
			return true;
	return false;
}

static size_t bytes_after(const json_t *reply)
{
	return (size_t)json_integer_at(json_object_get(reply, "item"), "bytes");
}

static bool has_whole_reply(struct reader *reader)
{
	if (!reader->reply) {
		char *line = reader->line_ends
				     ? evbuffer_readln(reader->input, NULL, EVBUFFER_EOL_LF)
				     : NULL;

		reader->line_ends = line;
		if (!line)
			return false;
		reader->reply = json_loads(line, 0, NULL) ?: json_null();
		free(line);
	}
	return evbuffer_get_length(reader->input) >= bytes_after(reader->reply);
}

/* This and the next return GO_ON, 0 at the end of the call, or a negative errno. */
static int take_reply(struct reader *reader)
{
	const json_t *item = json_object_get(reader->reply, "item");
	const char *refusal = json_string_at(reader->reply, "error");
	struct control_call *call = reader->call;
	size_t size = bytes_after(reader->reply);
	const uint8_t *bytes = size ? evbuffer_pullup(reader->input, (ev_ssize_t)size) : NULL;

	if (size && !bytes)
		return error_no_memory(&call->error);
	if (item && call->item) {
		reader->streaming = true;
		return call->item(call, item, bytes, size) ?: GO_ON;
	}
	call->result = json_incref(json_object_get(reader->reply, "result"));
	if (call->result)
		return 0;
	return *refusal ? error_set(&call->error, EREMOTEIO, "%s", refusal)
			: error_set(&call->error, EPROTO, "cannot read gsad's reply");
}

static int take_input(struct reader *reader)
{
	char chunk[READ_SIZE];
	ssize_t length = read(reader->fd, chunk, sizeof(chunk));
	int state = GO_ON;

	if (length <= 0)
		return error_set(&reader->call->error, ECONNRESET, "gsad closed the connection");
	if (evbuffer_add(reader->input, chunk, (size_t)length))
		return error_no_memory(&reader->call->error);
	reader->line_ends |= !!memchr(chunk, '\n', (size_t)length);
	while (state == GO_ON && has_whole_reply(reader)) {
		state = take_reply(reader);
		evbuffer_drain(reader->input, bytes_after(reader->reply));
		json_decref(reader->reply);
		reader->reply = NULL;
	}
	return state;
}

static int read_replies(struct reader *reader)
{
	int state = GO_ON;

	while (state == GO_ON && !reader->streaming)
		state = await_reply(reader) ?: take_input(reader);
	while (state == GO_ON && await_item(reader))
		state = take_input(reader);
	if (state == GO_ON && (!reader->call->drains || shutdown(reader->fd, SHUT_WR)))
		return 0;
	while (state == GO_ON) {
		stop_note_progress();
		state = await_reply(reader) ?: take_input(reader);
	}
	return state;
}

static int make_call(struct reader *reader, const char *line)
{
	int err;

	if (control_address(&reader->address, reader->call->socket))
		return error_set(&reader->call->error, ENAMETOOLONG,
				 "the socket's path is too long: %s...", reader->address.sun_path);
	reader->fd = connect_and_send(reader, line);
	if (reader->fd < 0)
		return reader->fd;
	err = read_replies(reader);
	close(reader->fd);
	json_decref(reader->reply);
	return err;
}

int control_call(struct control_call *call, json_t *request)
{
	struct reader reader = { .call = call, .input = evbuffer_new() };
	char *line = json_dumps(request, JSON_COMPACT);
	int err;

	call->result = NULL;
	err = line && reader.input ? make_call(&reader, line) : error_no_memory(&call->error);
	if (reader.input)
		evbuffer_free(reader.input);
	free(line);
	json_decref(request);
	return err;
}
