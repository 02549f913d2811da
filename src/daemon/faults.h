#pragma once

#include "gsad/daemon/daemon.h"
#include "gsad/subnet/fault.h"

/* The fault that call->request asks for. */
int call_parse_fault(struct call *call, const struct daemon *daemon, struct fault *fault);
