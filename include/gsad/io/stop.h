/* For commands that run until they are stopped, and then have something to finish. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * From here on, SIGINT, SIGTERM and SIGHUP only ask for a stop. A process that is then stuck for
 * ten seconds, as on a full pipe, is ended by SIGALRM.
 */
void stop_catch_signals(void);

/* Starts those ten seconds anew, if they have begun. */
void stop_note_progress(void);

/* As ppoll(), but returns false if a stop is asked for. @timeout may be TIME_NEVER. */
bool wait_unless_stopped(struct pollfd *fds, nfds_t count, uint64_t timeout);
