#include "gsad/io/stop.h"

#include <signal.h>
#include <unistd.h>

#include "gsad/util/macros.h"
#include "gsad/util/time.h"

#define STOP_PATIENCE_SECONDS 10

static volatile sig_atomic_t stop_asked;

static void ask_for_stop(int signal UNUSED)
{
	stop_asked = true;
	alarm(STOP_PATIENCE_SECONDS);
}

void stop_catch_signals(void)
{
	const struct sigaction action = { .sa_handler = ask_for_stop, .sa_flags = SA_RESTART };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	if (signal(SIGHUP, SIG_IGN) != SIG_IGN) /* as under nohup */
		sigaction(SIGHUP, &action, NULL);
}

void stop_note_progress(void)
{
	if (stop_asked)
		alarm(STOP_PATIENCE_SECONDS);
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
