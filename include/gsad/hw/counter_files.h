/* The files in a port's counters/ directory in sysfs. */
#pragma once

#include "gsad/node/counters.h"

/* The kernel's name for it, or NULL if it has none. */
const char *counter_file_name(enum counter counter);

/* Where the file's value stops: the kernel takes all but the traffic from PortCounters. */
uint64_t counter_file_ceiling(enum counter counter);
