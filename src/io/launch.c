#include "gsad/io/launch.h"

#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gsad/io/log.h"
#include "gsad/util/socket_path.h"

#define LIBRARY "libgsad-umad.so"

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127

/* Beside the program, so that a build tree or an unpacked package works wherever it is. */
static int find_library(const char *directory, char path[static PATH_MAX], struct error *error)
{
	static const char *const places[] = { "../lib/gsad/" LIBRARY, "../lib/" LIBRARY };
	char candidate[2 * PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		snprintf(candidate, sizeof(candidate), "%s/%s", directory, places[i]);
		if (realpath(candidate, path))
			return 0;
	}
	return error_set(error, ENOENT, "%s is missing; run make, or install gsad again",
			 candidate);
}

/* Adds @item to a variable that holds a list. */
static int extend(const char *name, const char *item, bool in_front)
{
	const char *old = getenv(name);
	char *value;
	int err;

	if (!old || !*old)
		return setenv(name, item, true);
	if (asprintf(&value, "%s:%s", in_front ? item : old, in_front ? old : item) < 0)
		return -1;
	err = setenv(name, value, true);
	free(value);
	return err;
}

static int preload(char *library)
{
	if (!strchr(library, ' '))
		return extend("LD_PRELOAD", library, true);
	/* LD_PRELOAD splits at spaces, and the search path does not. */
	return extend("LD_LIBRARY_PATH", dirname(library), true) ||
	       extend("LD_PRELOAD", LIBRARY, true);
}

int launch_prepare(const char *socket_path, struct error *error)
{
	char program[PATH_MAX], library[PATH_MAX], absolute[PATH_MAX];
	struct sockaddr_un address;
	const char *directory;
	int err;

	if (!realpath("/proc/self/exe", program))
		return error_set(error, ENOENT, "cannot find " LIBRARY ": /proc/self/exe: %m");
	directory = dirname(program);
	err = find_library(directory, library, error);
	if (err)
		return err;
	if (strchr(library, ':'))
		return error_set(error, EINVAL, "%s cannot be preloaded, as its path has a colon",
				 library);
	/* The program may change its directory. But a socket's path is short. */
	if (*socket_path != '/' && realpath(socket_path, absolute) &&
	    !socket_address(&address, "", absolute))
		socket_path = absolute;
	/* The stock tools are in sbin, which most users' paths lack. Ours may not be installed. */
	if (preload(library) || setenv("GSAD_SOCKET", socket_path, true) ||
	    (getenv("PATH") &&
	     (extend("PATH", "/usr/sbin", false) || extend("PATH", directory, false))))
		return error_no_memory(error);
	return 0;
}

int launch_exec(char *const *command)
{
	int cause;

	execvp(command[0], command);
	cause = errno;
	log_error("cannot run %s: %s", command[0], strerror(cause));
	return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}
