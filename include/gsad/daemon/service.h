/* What systemd expects of a service: readiness, a watchdog, a status line and a reload. */
#pragma once

#include "gsad/daemon/daemon.h"

/* Its start says that the daemon is ready, so it comes last. */
extern const struct daemon_part service_part;
