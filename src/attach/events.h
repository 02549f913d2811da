/* A node's port events, for a program that has opened it with libibverbs. */
#pragma once

#include "state.h"

/* Replies, and owns the connection, unless it returns a negative errno. */
int events_open(struct attach *attach, struct connection connection, struct node *node);
void events_close_all(struct attach *attach);
