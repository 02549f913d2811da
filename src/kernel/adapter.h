#pragma once

#include "state.h"

/* Frees the adapter once all its devices are gone. */
void adapter_hear_status(struct kernel_device *device, const struct ib_gsad_status *status);
