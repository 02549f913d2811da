/* The programs' sockets. */
#pragma once

#include "state.h"

int connection_add(struct attach *attach, struct connection *connection, uint32_t events);
void connection_close(struct attach *attach, struct connection *connection);
bool connection_has_hung_up(const struct connection *connection);

/* Sends the reply to a request, with the descriptor @passed unless that is -1. */
void connection_reply(int fd, const struct attach_reply *reply, int passed);

/* Handles what has happened on the sockets, so that a program that has left is known to have. */
void connections_poll(struct attach *attach);
