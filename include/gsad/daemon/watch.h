#pragma once

#include "gsad/daemon/daemon.h"
#include "gsad/watch/watch.h"

/* For parts after watch_part, from their start to their stop. NULL unless Watch is on. */
struct watch *daemon_watch(const struct daemon *daemon);

/* The same for a command, with the reason in @error. */
struct watch *daemon_require_watch(const struct daemon *daemon, struct error *error);
