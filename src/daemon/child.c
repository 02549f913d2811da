/* `gsad -- COMMAND`. Then lifts the descriptor limit, which the command must not inherit. */
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gsad/attach/attach.h"
#include "gsad/io/launch.h"
#include "gsad/io/log.h"
#include "parts.h"

/* The namespace and the tree's keeper are gsactl's work. Returns only if that cannot be run. */
static int exec_with_sysfs(char *const *command)
{
	char self[PATH_MAX] = "", gsactl[PATH_MAX + sizeof("/gsactl")], exec[] = "exec";
	char option[] = "--sysfs", separator[] = "--";
	char *const start[] = { gsactl, exec, option, separator };
	size_t count = 0;
	char **words;
	int status;

	while (command[count])
		count++;
	words = calloc(ARRAY_SIZE(start) + count + 1, sizeof(*words));
	if (!words || !realpath("/proc/self/exe", self)) {
		log_error("cannot run gsactl: %m");
		free(words);
		return EXIT_FAILURE;
	}
	snprintf(gsactl, sizeof(gsactl), "%s/gsactl", dirname(self));
	memcpy(mempcpy(words, start, sizeof(start)), command, count * sizeof(*words));
	status = launch_exec(words);
	free(words);
	return status;
}

/* The command itself would only say that it found no adapter. */
static int check_nodes(const struct daemon *daemon, struct error *error)
{
	const char *next = daemon->options->node ?: "";
	char name[NAME_SIZE];
	struct host host;
	int err = 0;

	for (int length; *next && !err; next += length + !!next[length]) {
		length = (int)strcspn(next, ",");
		snprintf(name, sizeof(name), "%.*s", length, next);
		err = attach_find_host(daemon->subnet, name, &host, error);
	}
	return err;
}

static int run_command(struct daemon *daemon, struct error *error)
{
	int err = check_nodes(daemon, error) ?: launch_prepare(daemon->socket_path, error);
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
	if (daemon->options->node)
		setenv("GSAD_NODE", daemon->options->node, true);
	_exit((daemon->options->sysfs ? exec_with_sysfs : launch_exec)(daemon->options->command));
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
