#pragma once

#include "gsad/health/monitor.h"

/* Reads the port's counters/, or on Ethernet its interface's statistics. */
void read_sysfs_counters(struct counter_files *files, const struct hw_id *id,
			 struct counts *counts);
