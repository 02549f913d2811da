/*
 * The umad and issm device files. They do not exist: open() gives a connection to gsad for each.
 * A subnet manager sets IsSM by opening issm, and clears it by closing the descriptor.
 */

/* This file defines both sizes of open() itself, so the headers must not redirect them. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "libc.h"
#include "preload.h"

/* Not under /dev/infiniband: an open() that we miss must not reach a real adapter. */
#define ISSM_PREFIX "/dev/gsad/issm"

/* What programs built with _FORTIFY_SOURCE call when they give no mode. */
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);
int __openat_2(int directory, const char *path, int flags);
int __openat64_2(int directory, const char *path, int flags);

static unsigned int private_number(const struct adapter *adapter, int port)
{
	return adapter->index * UMAD_CA_MAX_PORTS + port;
}

/* Linux counts through all ports of all adapters. */
static unsigned int linux_number(const struct adapter *adapter, int port)
{
	return adapter->first_umad + port - adapter->node.first_port;
}

int umad_get_issm_path(const char *ca_name, int portnum, char path[], int max)
{
	struct adapter adapter;

	if (!adapter_choose(ca_name, &portnum, &adapter))
		return ca_name && portnum ? -EINVAL : -ENODEV;
	if (!adapter_port(&adapter, portnum))
		return -EINVAL;
	snprintf(path, max, ISSM_PREFIX "%u", private_number(&adapter, portnum));
	return 0;
}

static int open_issm(const struct adapter *adapter, int port, int flags)
{
	enum attach_operation operation = flags & O_NONBLOCK ? ATTACH_TRY_ISSM : ATTACH_WAIT_ISSM;
	struct attach_request request;
	struct attach_reply reply;
	int fd;

	adapter_request(adapter, operation, port, &request);
	fd = call_daemon(&request, &reply, NULL);
	if (fd >= 0 && !(flags & O_CLOEXEC))
		fcntl(fd, F_SETFD, 0);
	return fd;
}

static const struct device_file {
	const char *prefix;
	unsigned int (*number)(const struct adapter *adapter, int port);
	int (*open)(const struct adapter *adapter, int port, int flags);
} device_files[] = {
	{ ISSM_PREFIX, private_number, open_issm },
	{ "/dev/infiniband/issm", linux_number, open_issm },
	{ "/dev/infiniband/umad", linux_number, descriptor_open },
};

static int open_device(const struct device_file *file, const char *digits, int flags)
{
	unsigned long number = strtoul(digits, NULL, 10);
	struct adapter adapter;

	if (!*digits || digits[strspn(digits, "0123456789")])
		return -ENOENT;
	adapter_for_each(&adapter)
		for (int port = adapter.node.first_port; port <= adapter.node.last_port; port++)
			if (file->number(&adapter, port) == number)
				return file->open(&adapter, port, flags);
	return -ENOENT;
}

static int open_any(int directory, const char *path, int flags, mode_t mode)
{
	for (size_t i = 0; path && i < ARRAY_SIZE(device_files); i++) {
		size_t length = strlen(device_files[i].prefix);
		int fd;

		if (strncmp(path, device_files[i].prefix, length) != 0)
			continue;
		fd = open_device(&device_files[i], path + length, flags);
		return fd < 0 ? fail(fd, -1) : fd;
	}
	return libc()->openat(directory, path, flags, mode);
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
