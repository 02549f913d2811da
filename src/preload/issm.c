/*
 * A subnet manager sets IsSM by opening a file, and clears it by closing the descriptor. Here
 * the file does not exist: open() gives a connection to gsad for it.
 */

/* This file defines both sizes of open() itself, so the headers must not redirect them. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "preload.h"

/* Not under /dev/infiniband: an open() that we miss must not reach a real adapter. */
#define ISSM_PREFIX "/dev/gsad/issm"

/* What programs built with _FORTIFY_SOURCE call when they give no mode. */
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int directory, const char *path, int flags);
int __openat64_2(int directory, const char *path, int flags);

int umad_get_issm_path(const char *ca_name, int portnum, char path[], int max)
{
	struct adapter adapter;

	if (!adapter_choose(ca_name, &portnum, &adapter))
		return ca_name && portnum ? -EINVAL : -ENODEV;
	if (!adapter_port(&adapter, portnum))
		return -EINVAL;
	snprintf(path, max, ISSM_PREFIX "%u", adapter.index * UMAD_CA_MAX_PORTS + portnum);
	return 0;
}

static int open_issm(const char *digits, int flags)
{
	enum attach_operation operation = flags & O_NONBLOCK ? ATTACH_TRY_ISSM : ATTACH_WAIT_ISSM;
	struct attach_request request;
	struct attach_reply reply;
	char *end;
	unsigned int number = (unsigned int)strtoul(digits, &end, 10);
	int fd = -ENOENT;

	if (end != digits && !*end &&
	    adapter_request(number / UMAD_CA_MAX_PORTS, operation, number % UMAD_CA_MAX_PORTS,
			    &request))
		fd = call_daemon(&request, &reply, NULL);
	if (fd < 0) {
		errno = -fd;
		return -1;
	}
	if (!(flags & O_CLOEXEC))
		fcntl(fd, F_SETFD, 0);
	return fd;
}

static int open_any(int directory, const char *path, int flags, mode_t mode)
{
	static int (*_Atomic next_openat)(int, const char *, int, ...);

	if (path && !strncmp(path, ISSM_PREFIX, strlen(ISSM_PREFIX)))
		return open_issm(path + strlen(ISSM_PREFIX), flags);
	if (!next_openat)
		next_openat = dlsym(RTLD_NEXT, "openat");
	return next_openat(directory, path, flags, mode);
}

static bool has_mode(int flags)
{
	return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

#define MODE_AFTER(flags)                                          \
	({                                                         \
		va_list rest;                                      \
		mode_t mode;                                       \
                                                                   \
		va_start(rest, flags);                             \
		mode = has_mode(flags) ? va_arg(rest, mode_t) : 0; \
		va_end(rest);                                      \
		mode;                                              \
	})

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
int open(const char *path, int flags, ...)
{
	return open_any(AT_FDCWD, path, flags, MODE_AFTER(flags));
}

int open64(const char *path, int flags, ...)
{
	return open_any(AT_FDCWD, path, flags | O_LARGEFILE, MODE_AFTER(flags));
}

int openat(int directory, const char *path, int flags, ...)
{
	return open_any(directory, path, flags, MODE_AFTER(flags));
}

int openat64(int directory, const char *path, int flags, ...)
{
	return open_any(directory, path, flags | O_LARGEFILE, MODE_AFTER(flags));
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

int __open_2(const char *path, int flags)
{
	return open_any(AT_FDCWD, path, flags, 0);
}

int __open64_2(const char *path, int flags)
{
	return open_any(AT_FDCWD, path, flags | O_LARGEFILE, 0);
}

int __openat_2(int directory, const char *path, int flags)
{
	return open_any(directory, path, flags, 0);
}

int __openat64_2(int directory, const char *path, int flags)
{
	return open_any(directory, path, flags | O_LARGEFILE, 0);
}
