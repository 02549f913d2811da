/* A descriptor of the module's device: reading, checking and writing its messages. */
#pragma once

#include "state.h"

/* Opens it, and says device->told. Returns 0 or a negative errno, as abi.h lists them. */
int device_open(struct kernel_device *device);
void device_close(struct kernel_device *device);

/* Returns 0, or the module's negative errno. */
int device_write(const struct kernel_device *device, const void *message, size_t size);

/* For a packet whose write has failed. */
enum drop_reason device_drop_reason(int err);
