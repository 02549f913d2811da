#include "follow.h"

#include <event2/buffer.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "gsactl.h"
#include "gsad/io/log.h"

/* After a stop signal, SIGALRM ends a process that has been stuck for this long. */
#define STOP_PATIENCE_SECONDS 10
#define READ_SIZE (64 << 10)
#define GO_ON (-1)

static volatile sig_atomic_t stop_asked;

static void ask_for_stop(int signal UNUSED)
{
	stop_asked = true;
	alarm(STOP_PATIENCE_SECONDS);
}

void catch_stop_signals(void)
{
	const struct sigaction action = { .sa_handler = ask_for_stop, .sa_flags = SA_RESTART };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* as under nohup */
		sigaction(SIGHUP, &action, NULL);
}

bool wait_unless_stopped(struct pollfd *fds, nfds_t count, uint64_t timeout)
{
	const struct timespec span = { (time_t)(timeout / SECOND), (long)(timeout % SECOND) };
	sigset_t all, usual;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &usual);
	if (!stop_asked)
		ppoll(fds, count, timeout == TIME_NEVER ? NULL : &span, &usual);
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return !stop_asked;
}

struct reader {
	struct follower *follower;
	int fd;
	struct evbuffer *input;
	json_t *reply; /* one whose bytes have not all come yet */
};

static size_t bytes_after(const json_t *reply)
{
	return (size_t)json_integer_at(json_object_get(reply, "item"), "bytes");
}

/* This and the next return GO_ON or the exit status. */
static int take_reply(struct follower *follower, const json_t *reply, const uint8_t *bytes)
{
	const json_t *item = json_object_get(reply, "item");
	const json_t *result = json_object_get(reply, "result");

	if (item && follower->bytes)
		return follower->bytes(follower, item, bytes, bytes ? bytes_after(reply) : 0)
			       ? GO_ON
			       : EXIT_FAILURE;
	if (item)
		return follower->item(follower, item) ? GO_ON : EXIT_FAILURE;
	if (!result) {
		log_error("%s", json_string_value(json_object_get(reply, "error"))
					?: "cannot read gsad's reply");
		return EXIT_FAILURE;
	}
	if (follower->result)
		follower->result(follower, result);
	return EXIT_SUCCESS;
}

static bool has_whole_reply(struct reader *reader)
{
	if (!reader->reply) {
		char *line = evbuffer_readln(reader->input, NULL, EVBUFFER_EOL_LF);

		if (!line)
			return false;
		reader->reply = json_loads(line, 0, NULL) ?: json_null();
		free(line);
	}
	return evbuffer_get_length(reader->input) >= bytes_after(reader->reply);
}

static int take_input(struct reader *reader)
{
	char chunk[READ_SIZE];
	ssize_t length = read(reader->fd, chunk, sizeof(chunk));
	int status = GO_ON;

	if (length <= 0 || evbuffer_add(reader->input, chunk, (size_t)length)) {
		log_error("%s", length > 0 ? "out of memory" : "gsad closed the connection");
		return EXIT_FAILURE;
	}
	while (status == GO_ON && has_whole_reply(reader)) {
		size_t size = bytes_after(reader->reply);

		status = take_reply(reader->follower, reader->reply,
				    evbuffer_pullup(reader->input, (ev_ssize_t)size));
		evbuffer_drain(reader->input, size);
		json_decref(reader->reply);
		reader->reply = NULL;
	}
	return status;
}

static int read_call(struct reader *reader)
{
	const struct follower *follower = reader->follower;
	int status = GO_ON;

	while (status == GO_ON) {
		struct pollfd fds[] = { { reader->fd, POLLIN, 0 }, { follower->until, POLLIN, 0 } };

		if (!wait_unless_stopped(fds, ARRAY_SIZE(fds), TIME_NEVER) || fds[1].revents)
			break;
		if (fds[0].revents)
			status = take_input(reader);
	}
	if (status == GO_ON && (!follower->bytes || shutdown(reader->fd, SHUT_WR)))
		return EXIT_SUCCESS;
	while (status == GO_ON) {
		alarm(STOP_PATIENCE_SECONDS);
		status = take_input(reader);
	}
	return status;
}

int follow(struct follower *follower, json_t *request)
{
	struct reader reader = { .follower = follower, .input = evbuffer_new() };
	int status = EXIT_FAILURE;

	if (!reader.input) {
		log_error("out of memory");
		json_decref(request);
		return status;
	}
	catch_stop_signals();
	reader.fd = client_request(request);
	if (reader.fd >= 0) {
		status = read_call(&reader);
		close(reader.fd);
	}
	alarm(0);
	json_decref(reader.reply);
	evbuffer_free(reader.input);
	return status;
}
