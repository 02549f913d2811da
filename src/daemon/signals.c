/* Signals arrive by a descriptor, which also tells who sent them. */
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "parts.h"

#define STATUS_OF_SIGNAL(number) (128 + (number))

struct signals {
	struct event *event;
};

static void reap_command(struct daemon *daemon)
{
	int status;

	if (!daemon->child || waitpid(daemon->child, &status, WNOHANG) != daemon->child)
		return;
	daemon->child = 0;
	daemon->exit_status =
		WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_OF_SIGNAL(WTERMSIG(status));
	loop_stop(&daemon->loop);
}

static void handle(struct daemon *daemon, const struct signalfd_siginfo *info)
{
	int number = (int)info->ssi_signo;

	if (number == SIGCHLD) {
		reap_command(daemon);
	} else if (daemon->child) {
		/* The command decides when both end. It has had the terminal's Ctrl-C already. */
		if (number != SIGINT || info->ssi_code != SI_KERNEL)
			kill(daemon->child, number);
	} else if (number == SIGHUP) {
		daemon_reload(daemon);
	} else {
		loop_stop(&daemon->loop);
	}
}

static void read_signals(evutil_socket_t fd, short what UNUSED, void *daemon)
{
	struct signalfd_siginfo info;

	while (read(fd, &info, sizeof(info)) == sizeof(info))
		handle(daemon, &info);
}

static int start(void *state, struct daemon *daemon, struct error *error)
{
	static const int numbers[] = { SIGTERM, SIGINT, SIGHUP, SIGCHLD };
	struct signals *signals = state;
	sigset_t set;
	int fd;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&set, numbers[i]);
	/* If it was inherited as ignored, the command's status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	sigprocmask(SIG_BLOCK, &set, NULL);
	fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
	if (fd < 0)
		return error_set(error, EIO, "cannot take signals: %m");

	signals->event = loop_add_reader(&daemon->loop, fd, read_signals, daemon);
	return signals->event ? 0 : error_no_memory(error);
}

static void stop(void *state)
{
	loop_remove_reader(((struct signals *)state)->event);
}

const struct daemon_part signals_part = {
	.name = "signals",
	.modes = MODE_ANY,
	.state_size = sizeof(struct signals),
	.start = start,
	.stop = stop,
};
