/* Logs what happens to a link. */
#pragma once

#include "gsad/hw/link.h"

struct link_log {
	struct port_listener listener;
	const char *name;
	/* As last logged: a change may be read before its event comes, or come twice. */
	bool down, active;
	uint16_t lid, sm_lid;
};

/* It ends with the link. */
void link_log_start(struct link_log *log, struct hw_link *link);
