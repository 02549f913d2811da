#pragma once

#include "gsad/daemon/daemon.h"

/* How a command that has changed the subnet returns: once the built-in SM has rerouted. */
int finish_when_rerouted(struct daemon *daemon, struct call *call);
