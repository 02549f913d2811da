/* Traps to the subnet manager. Each is repeated every second until it is repressed. */
#pragma once

#include "gsad/core/port.h"
#include "gsad/node/node.h"

struct traps {
	struct port *port;
	struct list pending;
	struct map by_sender; /* a port has at most one of each number */
	uint16_t sequence;
};

void traps_init(struct traps *traps, struct port *port);
void traps_destroy(struct traps *traps);

/* Trap 128 or 144, if @event calls for one. */
void trap_event(struct traps *traps, struct node_port *port, enum port_event event);

/* Trap 129, 130 or 131, about errors at @port. */
void trap_threshold(struct traps *traps, struct node_port *port, uint16_t number);

/* Trap 256, for an SMP that @port refused. */
void trap_bad_mkey(struct traps *traps, struct node_port *port, const struct mad *mad);

/* Trap 257 or 258 for a packet that an end port refused, and 259 for a switch port. */
void trap_bad_pkey(struct traps *traps, struct node_port *port, const struct mad *mad);
void trap_bad_qkey(struct traps *traps, struct node_port *port, const struct mad *mad);

void trap_repress(struct traps *traps, const struct mad *repress);
