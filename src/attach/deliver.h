/* Messages for a program: into its ring if there is room, and otherwise into a backlog. */
#pragma once

#include "state.h"

/* These two give false if the descriptor is full. A MAD is then counted as dropped. */
bool deliver_mad(struct agent *agent, const struct mad *mad);
bool deliver_timeout(struct client *client, const struct slot_header *send,
		     const struct umad_hdr *mad);
uint32_t deliver_unread_count(struct client *client);
/* Makes the client's progress visible, and wakes the program if it waits for that. */
void deliver_publish(struct client *client);
