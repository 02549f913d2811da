/* What `gsactl status` says of a hardware port. */
#pragma once

#include "gsad/daemon/hardware.h"

/* Adds the link layer, state, addresses and source of events. */
void status_add_link(json_t *status, const struct hw_link *link);
