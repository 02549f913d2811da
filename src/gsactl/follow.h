/* For subcommands that run until they are stopped, and then have something to finish. */
#pragma once

#include <poll.h>
#include <stdbool.h>

#include "gsad/io/json.h"

/* Embedded in the subcommand's state. */
struct follower {
	/* Returns false after saying why it cannot go on. */
	bool (*item)(struct follower *follower, const json_t *item);
	/* The same for an item that has bytes after it. A stop then waits for those on their way.
	 */
	bool (*bytes)(struct follower *follower, const json_t *item, const uint8_t *bytes,
		      size_t size);
	void (*result)(struct follower *follower, const json_t *result); /* optional */
	int until; /* a descriptor that stops it by becoming readable, or -1 */
};

/* Takes @request, and follows the call until it is stopped. Returns the exit status. */
int follow(struct follower *follower, json_t *request);

/* From here on, SIGINT, SIGTERM and SIGHUP only ask for a stop. */
void catch_stop_signals(void);

/* As ppoll(), but returns false if a stop is asked for. @timeout may be TIME_NEVER. */
bool wait_unless_stopped(struct pollfd *fds, nfds_t count, uint64_t timeout);
