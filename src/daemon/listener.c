/* Accepts connections, and tells gsactl's from attached programs' by their first byte. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "gsad/attach/attach.h"
#include "gsad/io/log.h"
#include "gsad/io/socket_file.h"
#include "parts.h"

#define ACCEPTS_PER_TURN 64

struct listener {
	struct daemon *daemon;
	struct socket_file file;
	struct event *event;
	int spare; /* a descriptor to give up when there are no more */
	struct list newcomers;
	bool exhausted;
};

/* A connection that has said nothing yet. */
struct newcomer {
	struct list link;
	struct listener *listener;
	struct event *event;
};

static int forget_newcomer(struct newcomer *newcomer)
{
	int fd = event_get_fd(newcomer->event);

	event_free(newcomer->event);
	list_remove(&newcomer->link);
	free(newcomer);
	return fd;
}

static void sort_newcomer(evutil_socket_t fd, short what UNUSED, void *newcomer)
{
	struct listener *listener = ((struct newcomer *)newcomer)->listener;
	char first;
	bool spoke = recv(fd, &first, 1, MSG_PEEK) == 1;

	forget_newcomer(newcomer);
	if (!spoke)
		close(fd);
	else if (first == '{')
		calls_accept(listener->daemon, fd);
	else if (listener->daemon->attach)
		attach_accept(listener->daemon->attach, fd);
	else
		attach_refuse(fd, "this gsad serves hardware ports; "
				  "set GSAD_SOCKET to one that runs with --topology");
}

/* The file's mode says the same, but an administrator may loosen that by mistake. */
static bool is_trusted(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
	       (!peer.uid || peer.uid == geteuid());
}

static void greet(struct listener *listener, int fd)
{
	static const struct timeval patience = { .tv_sec = CLIENT_PATIENCE_SECONDS };
	struct newcomer *newcomer = is_trusted(fd) ? calloc(1, sizeof(*newcomer)) : NULL;

	if (newcomer)
		newcomer->event = event_new(listener->daemon->loop.base, fd, EV_READ, sort_newcomer,
					    newcomer);
	if (!newcomer || !newcomer->event) {
		free(newcomer);
		close(fd);
		return;
	}
	newcomer->listener = listener;
	list_append(&listener->newcomers, &newcomer->link);
	if (event_add(newcomer->event, &patience))
		close(forget_newcomer(newcomer));
}

/* Left in the backlog, the client would hang and the loop would spin. */
static void turn_away(struct listener *listener, int socket)
{
	int fd;

	if (!listener->exhausted)
		log_warning(
			"out of descriptors, so new clients are turned away; raise `ulimit -n`");
	listener->exhausted = true;
	close(listener->spare);
	fd = accept4(socket, NULL, NULL, SOCK_CLOEXEC);
	if (fd >= 0)
		close(fd);
	listener->spare = fcntl(socket, F_DUPFD_CLOEXEC, 0);
}

static void accept_clients(evutil_socket_t socket, short what UNUSED, void *context)
{
	struct listener *listener = context;

	for (unsigned int i = 0; i < ACCEPTS_PER_TURN; i++) {
		int fd = accept4(socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

		if (fd < 0) {
			if (!i && (errno == EMFILE || errno == ENFILE))
				turn_away(listener, socket);
			return;
		}
		listener->exhausted = false;
		greet(listener, fd);
	}
}

static int start(void *state, struct daemon *daemon, struct error *error)
{
	const struct daemon_options *options = daemon->options;
	struct listener *listener = state;
	int fd;

	*listener = (struct listener){ .daemon = daemon, .spare = -1 };
	list_init(&listener->newcomers);
	fd = socket_file_listen(&listener->file, options->socket_path, options->command, error);
	if (fd < 0)
		return fd;
	listener->spare = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	listener->event = loop_add_reader(&daemon->loop, fd, accept_clients, listener);
	if (!listener->event)
		return error_no_memory(error);
	daemon->socket_path = listener->file.address.sun_path;
	log_info("listening at %s", daemon->socket_path);
	return 0;
}

static void stop(void *state)
{
	struct listener *listener = state;
	struct newcomer *newcomer;

	list_for_each_safe(newcomer, &listener->newcomers, link)
		close(forget_newcomer(newcomer));
	loop_remove_reader(listener->event);
	if (listener->spare >= 0)
		close(listener->spare);
	socket_file_remove(&listener->file);
}

const struct daemon_part listener_part = {
	.name = "listener",
	.modes = MODE_ANY,
	.state_size = sizeof(struct listener),
	.start = start,
	.stop = stop,
};
