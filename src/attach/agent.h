/* Who may register for what, and who gets a MAD, by Linux's rules. */
#pragma once

#include "state.h"

/* Returns the agent's number. */
int agent_register(struct client *client, const struct umad_reg_attr *registration);
int agent_unregister(struct client *client, uint32_t number);
/* The one agent that @mad is for, or NULL. */
struct agent *agent_find(struct attach *attach, const struct mad *mad);
