/*
 * A real node is off for long enough that the manager sees it go, and tells its subscribers. So a
 * soft one that reboots, or is replaced, stays off until the manager has noticed.
 */
#pragma once

#include "gsad/subnet/subnet.h"

/* For a node that has just been powered off. It returns with @guid, unless that is 0. */
void restart_begin(struct subnet *subnet, struct node *node, uint64_t guid);

bool node_is_restarting(const struct subnet *subnet, const struct node *node);

/* Ends the node's restart now, if it has one, and leaves the power as it is. */
void restart_cancel(struct subnet *subnet, struct node *node);

void restarts_destroy(struct subnet *subnet);
