/* The subnet management agent: answers SMPs from the node that mad->local belongs to. */
#pragma once

#include "gsad/core/dispatch.h"
#include "gsad/node/node.h"

struct sma {
	struct service lid_routed, directed;
	struct list traps; /* not yet repressed */
	struct list trap_listeners;
};

/* A mirror refuses every Set. Returns 0, or the port's reason for refusing the claim. */
int sma_start(struct sma *sma, struct port *port);
void sma_stop(struct sma *sma);
