#pragma once

#include "gsad/daemon/daemon.h"

/*
 * How a command that changes the subnet returns. With @err of 0 the call stays open until the
 * built-in SM has rerouted; otherwise @err is -ENOMEM, and the call fails.
 */
int finish_when_rerouted(struct daemon *daemon, struct call *call, int err);
