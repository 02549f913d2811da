/* Lines clients up for the next round of turns. */
#pragma once

#include "state.h"

static inline void schedule(struct attach *attach, struct list *queue, struct list *link)
{
	if (!list_empty(link))
		return;
	list_append(queue, link);
	if (!attach->in_turn && !timer_running(&attach->turn))
		timer_start(attach->timers, &attach->turn, 0, attach->take_turns);
}

static inline void schedule_turn(struct client *client)
{
	schedule(client->attach, &client->attach->busy, &client->busy_link);
}

static inline void schedule_publishing(struct client *client)
{
	schedule(client->attach, &client->attach->unpublished, &client->unpublished_link);
}
