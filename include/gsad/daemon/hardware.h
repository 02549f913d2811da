/* Hardware mode: opens the ports that gsa.conf selects, and tells the parts as they come and go. */
#pragma once

#include "gsad/daemon/daemon.h"
#include "gsad/hw/claim.h"
#include "gsad/hw/port.h"

extern const struct daemon_part hardware_part;
/* What is served on the ports. The first also serves a soft subnet's nodes. */
extern const struct daemon_part vendor_part, hardware_sma_part, hardware_sa_part;

/* NULL unless @port is an InfiniBand port of hardware. */
struct sa_port *hardware_sa_port(const struct daemon_port *port);

/*
 * Appends {"class", "served", "reason"} to the "classes" of a port's status. @reason says why it
 * is not served and what to do, or else how it is served; it may be "".
 */
void status_add_class(json_t *port_status, const char *name, bool served, const char *reason);
