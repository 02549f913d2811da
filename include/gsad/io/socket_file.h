/* The listening socket in the file system: its directory, its lock and its permissions. */
#pragma once

#include <stdbool.h>
#include <sys/un.h>

#include "gsad/util/error.h"

struct socket_file {
	struct sockaddr_un address;
	int lock;
	bool locked;
	bool temporary; /* in a directory of its own, which goes with it */
};

/*
 * Listens at @path; with none, in a @temporary directory or at the default. What a dead daemon
 * left there is replaced. Returns the descriptor. Call socket_file_remove() once that is closed,
 * and also on failure.
 */
int socket_file_listen(struct socket_file *file, const char *path, bool temporary,
		       struct error *error);
void socket_file_remove(struct socket_file *file);
