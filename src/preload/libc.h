/* The calls of libc that the library replaces, as they would be without it. */
#pragma once

#include <sys/types.h>

#pragma GCC visibility push(hidden)

struct libc {
	int (*openat)(int directory, const char *path, int flags, ...);
	ssize_t (*read)(int fd, void *buffer, size_t size);
	ssize_t (*write)(int fd, const void *buffer, size_t size);
	int (*ioctl)(int fd, unsigned long request, ...);
	int (*fcntl)(int fd, int command, ...);
	int (*fcntl64)(int fd, int command, ...);
	int (*dup)(int fd);
	int (*dup2)(int fd, int copy);
	int (*dup3)(int fd, int copy, int flags);
};

const struct libc *libc(void);

#pragma GCC visibility pop
