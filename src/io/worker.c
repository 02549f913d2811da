#include "gsad/io/worker.h"

#include <dirent.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gsad/util/macros.h"

/* A socket or a device that the parent closes would else stay open until the work is done. */
static void close_all_but(int kept)
{
	DIR *open_files = opendir("/proc/self/fd");
	const struct dirent *entry;

	if (!open_files)
		return;
	while ((entry = readdir(open_files))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > STDERR_FILENO && fd != kept && fd != dirfd(open_files))
			close(fd);
	}
	closedir(open_files);
}

static _Noreturn void be_child(struct worker *worker, pid_t parent, int fd)
{
	FILE *out = fdopen(fd, "w");

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close_all_but(fd);
	_exit(!out || getppid() != parent || json_dumpf(worker->work(worker), out, JSON_COMPACT) ||
	      fflush(out));
}

static void read_output(evutil_socket_t fd, short what UNUSED, void *context)
{
	struct worker *worker = context;
	const char *text;
	json_t *result;

	if (evbuffer_read(worker->output, fd, -1) > 0)
		return;
	text = (const char *)evbuffer_pullup(worker->output, -1);
	result = json_loadb(text, evbuffer_get_length(worker->output), 0, NULL);
	worker_cancel(worker);
	worker->done(worker, result);
}

int worker_start(struct worker *worker, struct loop *loop)
{
	pid_t parent = getpid(), child;
	int ends[2], err;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	worker->output = evbuffer_new();
	worker->event = loop_add_reader(loop, ends[0], read_output, worker);
	child = worker->output && worker->event ? fork() : -1;
	if (!child)
		be_child(worker, parent, ends[1]);
	err = child < 0 ? -errno : 0;
	close(ends[1]);
	if (err)
		worker_cancel(worker);
	else
		worker->child = child;
	return err;
}

void worker_cancel(struct worker *worker)
{
	if (worker->child) {
		kill(worker->child, SIGKILL);
		waitpid(worker->child, NULL, 0);
	}
	loop_remove_reader(worker->event);
	if (worker->output)
		evbuffer_free(worker->output);
	*worker = (struct worker){ .work = worker->work, .done = worker->done };
}
