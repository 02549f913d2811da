/* The daemon's parts, in the order in which they start. */
#pragma once

#include "gsad/daemon/daemon.h"

/* The subnet is whole before anyone can connect, and a second instance claims no hardware. */
#define DAEMON_PARTS(X)      \
	X(settings_part)     \
	X(soft_part)         \
	X(signals_part)      \
	X(listener_part)     \
	X(status_part)       \
	X(capture_part)      \
	X(nodes_part)        \
	X(faults_part)       \
	X(traffic_part)      \
	X(kernel_part)       \
	X(rehearse_part)     \
	X(wait_part)         \
	X(events_part)       \
	X(sysfs_part)        \
	X(hardware_part)     \
	X(vendor_part)       \
	X(hardware_sma_part) \
	X(hardware_sa_part)  \
	X(echo_part)         \
	X(health_part)       \
	X(watch_part)        \
	X(history_part)      \
	X(metrics_part)      \
	X(child_part)        \
	X(systemd_part)

#define DAEMON_DECLARE_PART(name) extern const struct daemon_part name;
DAEMON_PARTS(DAEMON_DECLARE_PART)
