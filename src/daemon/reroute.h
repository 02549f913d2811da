#pragma once

#include "gsad/daemon/daemon.h"
#include "gsad/subnet/fault.h"

/* How a command that has changed the subnet returns: once the built-in SM has rerouted. */
int finish_when_rerouted(struct daemon *daemon, struct call *call);

/* The same, but first the nodes that @fault reboots or replaces must be back. */
int finish_when_restarted(struct daemon *daemon, struct call *call, const struct fault *fault);
