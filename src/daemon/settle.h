#pragma once

#include "gsad/daemon/daemon.h"

/*
 * How a command that changes the subnet returns. With @err of 0 the call stays open until the
 * stand-in has rerouted; otherwise @err is -ENOMEM, and the call fails.
 */
int settle(struct daemon *daemon, struct call *call, int err);
