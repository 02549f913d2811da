/*
 * Device events, from the kernel and from udev alike: the kernel's come where no udev runs, and
 * udev's say that a device file has got its owner. They only prompt a scan, so none is trusted.
 */
#pragma once

#include "gsad/io/loop.h"

struct hotplug {
	struct event *readable;
	void (*changed)(struct hotplug *hotplug);
};

/* @changed is called when an RDMA device or one of its files may have come or gone. */
int hotplug_start(struct hotplug *hotplug, struct loop *loop,
		  void (*changed)(struct hotplug *hotplug), struct error *error);
/* Does nothing to a zeroed one. */
void hotplug_stop(struct hotplug *hotplug);
