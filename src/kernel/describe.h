/* A soft node in the module's terms. */
#pragma once

#include "state.h"

/* Fills in all of device->told, for the device's first message. */
void describe_device(struct kernel_device *device);

/* Tells each of the adapter's devices what has changed since. */
void describe_changes(struct kernel_adapter *adapter);
