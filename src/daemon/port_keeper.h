/* For a part that keeps some state for each port. The keeper comes first in the part's state. */
#pragma once

#include "gsad/daemon/hardware.h"

struct port_keeper;

struct port_keeper_ops {
	size_t state_size;
	/* When the port comes, with @state zeroed, and again after each reload. */
	void (*configure)(struct port_keeper *keeper, struct port *port, void *state,
			  const struct config_port *config);
	void (*close)(void *state);
	void (*status)(const struct port *port, const void *state, json_t *status);
};

struct port_keeper {
	struct daemon *daemon;
	const struct port_keeper_ops *ops;
	struct map states;
};

/* NULL if there was no memory for it. */
void *port_keeper_state(const struct port_keeper *keeper, const struct port *port);

/* The members of a struct daemon_part that pass its calls on to the ops. */
#define PORT_KEEPER_CALLS                                            \
	.reload = port_keeper_reload, .port_added = port_keeper_add, \
	.port_removed = port_keeper_remove, .port_status = port_keeper_status

void port_keeper_reload(void *part_state);
void port_keeper_add(void *part_state, struct port *port);
void port_keeper_remove(void *part_state, struct port *port);
void port_keeper_status(void *part_state, const struct port *port, json_t *status);
