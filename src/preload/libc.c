#include "libc.h"

#include <dlfcn.h>
#include <pthread.h>

#define FIND(name) (next.name = dlsym(RTLD_NEXT, #name))

static struct libc next;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void find_all(void)
{
	FIND(openat);
	FIND(read);
	FIND(write);
	FIND(ioctl);
	FIND(fcntl);
	FIND(fcntl64);
	FIND(dup);
	FIND(dup2);
	FIND(dup3);
}

const struct libc *libc(void)
{
	pthread_once(&once, find_all);
	return &next;
}

/* The first call might else come from a signal handler, where dlsym() is not safe. */
__attribute__((constructor)) static void find_early(void)
{
	libc();
}
