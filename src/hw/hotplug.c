#include "gsad/hw/hotplug.h"

#include <linux/netlink.h>
#include <string.h>
#include <unistd.h>

#define GROUP_KERNEL 1
#define GROUP_UDEV 2
#define UEVENT_SIZE 8192

/* Also matches infiniband_mad and infiniband_verbs. */
static const char subsystem[] = "SUBSYSTEM=infiniband";

static void readable(evutil_socket_t fd, short what UNUSED, void *context)
{
	struct hotplug *hotplug = context;
	char uevent[UEVENT_SIZE];
	ssize_t length = recv(fd, uevent, sizeof(uevent), 0);

	/* After an overflow, any event may have been ours. */
	if (length < 0 ? errno == ENOBUFS
		       : memmem(uevent, (size_t)length, subsystem, strlen(subsystem)) != NULL)
		hotplug->changed(hotplug);
}

int hotplug_start(struct hotplug *hotplug, struct loop *loop,
		  void (*changed)(struct hotplug *hotplug), struct error *error)
{
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK,
					     .nl_groups = GROUP_KERNEL | GROUP_UDEV };
	int fd =
		socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);

	*hotplug = (struct hotplug){ .changed = changed };
	if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof(address))) {
		int err = errno;

		if (fd >= 0)
			close(fd);
		return error_set(error, err, "cannot follow device events: %s", strerror(err));
	}
	hotplug->readable = loop_add_reader(loop, fd, readable, hotplug);
	return hotplug->readable ? 0 : error_no_memory(error);
}

void hotplug_stop(struct hotplug *hotplug)
{
	loop_remove_reader(hotplug->readable);
	hotplug->readable = NULL;
}
