/* The subnet management agent: answers SMPs from the node that mad->local belongs to. */
#pragma once

#include "gsad/core/dispatch.h"
#include "gsad/node/sm_view.h"
#include "gsad/sma/trap.h"

struct sma {
	struct service lid_routed, directed;
	struct traps traps;
	struct sm_view *sm; /* NULL with no built-in SM */
};

/* A mirror refuses every Set. Returns 0, or the port's reason for refusing the claim. */
int sma_start(struct sma *sma, struct port *port);
/* Does nothing to a zeroed or stopped one. */
void sma_stop(struct sma *sma);

/* The M_Key check, for an SMP that a program is to answer. A failure is counted and trapped. */
bool sma_admit(struct sma *sma, const struct mad *mad);
