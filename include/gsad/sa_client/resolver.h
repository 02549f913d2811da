/*
 * Completes the address of a request that has only a LID where a GRH is required, or only a GID.
 * The request is held while the SA is asked for the path, which is then kept for a while.
 */
#pragma once

#include "gsad/sa_client/client.h"

struct resolver {
	/* Takes the buffer back. @error is 0, -EHOSTUNREACH or -ENOMEM. */
	void (*resolved)(struct resolver *resolver, struct mad *mad, int error);

	struct sa_client client;
	struct port_listener listener;
	struct map by_peer;
	struct list lookups; /* the oldest first */
};

void resolver_start(struct resolver *resolver, struct port *port, struct node_port *local,
		    void (*resolved)(struct resolver *resolver, struct mad *mad, int error));
/* Frees what is held. */
void resolver_stop(struct resolver *resolver);

/* Takes the buffer. resolved() may be called from inside. */
void resolver_submit(struct resolver *resolver, struct mad *mad);
