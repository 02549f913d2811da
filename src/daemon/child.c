/* `gsad -- COMMAND`. Then lifts the descriptor limit, which the command must not inherit. */
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gsad/io/launch.h"
#include "parts.h"

static int run_command(struct daemon *daemon, struct error *error)
{
	int err = launch_prepare(daemon->socket_path, error);
	sigset_t none;
	pid_t child;

	if (err)
		return err;
	child = fork();
	if (child < 0)
		return error_set(error, EAGAIN, "cannot run %s: %m", daemon->options->command[0]);
	if (child) {
		daemon->child = child;
		return 0;
	}
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	_exit(launch_exec(daemon->options->command));
}

static int start(void *state UNUSED, struct daemon *daemon, struct error *error)
{
	int err = daemon->options->command ? run_command(daemon, error) : 0;
	struct rlimit descriptors;

	/* Each client takes one. */
	if (!getrlimit(RLIMIT_NOFILE, &descriptors)) {
		descriptors.rlim_cur = descriptors.rlim_max;
		setrlimit(RLIMIT_NOFILE, &descriptors);
	}
	return err;
}

const struct daemon_part child_part = {
	.name = "child",
	.modes = MODE_SOFT,
	.start = start,
};
