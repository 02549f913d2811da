/* libc's calls on descriptors. Those on a umad device go to device_file.c, and the rest go on. */

/* This file defines both sizes of fcntl() itself, so the headers must not redirect them. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "libc.h"
#include "preload.h"

/* What programs built with _FORTIFY_SOURCE call. */
ssize_t __read_chk(int fd, void *buffer, size_t size, size_t buffer_size);

/* As libc takes it: a number and a pointer travel alike. */
#define ARGUMENT_AFTER(last)                     \
	({                                       \
		va_list rest;                    \
		void *argument;                  \
                                                 \
		va_start(rest, last);            \
		argument = va_arg(rest, void *); \
		va_end(rest);                    \
		argument;                        \
	})

static int outcome(int result)
{
	return result < 0 ? fail(result, -1) : result;
}

/* Takes and gives what a call that copies @fd has returned. */
static int note_copy(int fd, int copy)
{
	int result = copy < 0 || copy == fd ? 0 : channel_share(fd, copy);

	if (!result)
		return copy;
	close(copy);
	return fail(result, -1);
}

static int after_fcntl(int fd, int command, int result)
{
	return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? note_copy(fd, result) : result;
}

/* Linux answers these for any file, without asking its driver. */
static bool is_generic(unsigned long request)
{
	return request == FIONBIO || request == FIOCLEX || request == FIONCLEX;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
ssize_t read(int fd, void *buffer, size_t size)
{
	return channel_is_at(fd) ? outcome(device_file_read(fd, buffer, size))
				 : libc()->read(fd, buffer, size);
}

ssize_t __read_chk(int fd, void *buffer, size_t size, size_t buffer_size)
{
	if (size > buffer_size)
		abort();
	return read(fd, buffer, size);
}

ssize_t write(int fd, const void *buffer, size_t size)
{
	return channel_is_at(fd) ? outcome(device_file_write(fd, buffer, size))
				 : libc()->write(fd, buffer, size);
}

int ioctl(int fd, unsigned long request, ...)
{
	void *value = ARGUMENT_AFTER(request);

	return !is_generic(request) && channel_is_at(fd)
		       ? outcome(device_file_ioctl(fd, (unsigned int)request, value))
		       : libc()->ioctl(fd, request, value);
}

int fcntl(int fd, int command, ...)
{
	return after_fcntl(fd, command, libc()->fcntl(fd, command, ARGUMENT_AFTER(command)));
}

int fcntl64(int fd, int command, ...)
{
	return after_fcntl(fd, command, libc()->fcntl64(fd, command, ARGUMENT_AFTER(command)));
}

int dup(int fd)
{
	return note_copy(fd, libc()->dup(fd));
}

int dup2(int fd, int copy)
{
	return note_copy(fd, libc()->dup2(fd, copy));
}

int dup3(int fd, int copy, int flags)
{
	return note_copy(fd, libc()->dup3(fd, copy, flags));
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
