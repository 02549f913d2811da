#include "follow.h"

#include <event2/buffer.h>
#include <signal.h>
#include <stdlib.h>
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

/* This and the next return GO_ON or the exit status. */
static int take_line(struct follower *follower, const char *line)
{
	json_t *reply = json_loads(line, 0, NULL);
	const json_t *item = json_object_get(reply, "item");
	int status = EXIT_FAILURE;

	if (item && follower->item(follower, item))
		status = GO_ON;
	else if (json_object_get(reply, "result"))
		status = EXIT_SUCCESS;
	else if (!item)
		log_error("%s",
			  reply ? json_string_at(reply, "error") : "cannot read gsad's reply");
	json_decref(reply);
	return status;
}

static int take_input(struct follower *follower, int fd, struct evbuffer *input)
{
	char chunk[READ_SIZE], *line;
	ssize_t length = read(fd, chunk, sizeof(chunk));
	int status = GO_ON;

	if (length <= 0 || evbuffer_add(input, chunk, (size_t)length)) {
		log_error("%s", length > 0 ? "out of memory" : "gsad closed the connection");
		return EXIT_FAILURE;
	}
	while (status == GO_ON && (line = evbuffer_readln(input, NULL, EVBUFFER_EOL_LF))) {
		status = take_line(follower, line);
		free(line);
	}
	return status;
}

static int read_call(struct follower *follower, int fd, struct evbuffer *input)
{
	int status = GO_ON;

	while (status == GO_ON) {
		struct pollfd fds[] = { { fd, POLLIN, 0 }, { follower->until, POLLIN, 0 } };

		if (!wait_unless_stopped(fds, ARRAY_SIZE(fds), TIME_NEVER) || fds[1].revents)
			break;
		if (fds[0].revents)
			status = take_input(follower, fd, input);
	}
	if (status == GO_ON && (!follower->stop || !follower->stop(follower)))
		return EXIT_SUCCESS;
	while (status == GO_ON) {
		alarm(STOP_PATIENCE_SECONDS);
		status = take_input(follower, fd, input);
	}
	return status;
}

int follow(struct follower *follower, json_t *request)
{
	struct evbuffer *input = evbuffer_new();
	int status = EXIT_FAILURE;
	int fd;

	if (!input) {
		log_error("out of memory");
		json_decref(request);
		return status;
	}
	catch_stop_signals();
	fd = client_open(request);
	if (fd >= 0) {
		status = read_call(follower, fd, input);
		close(fd);
	}
	alarm(0);
	evbuffer_free(input);
	return status;
}
