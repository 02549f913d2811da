/* One descriptor: its ring, its socket, and the requests that come through them. */
#pragma once

#include "state.h"

/* On success it owns the connection, and has replied. */
int client_open(struct attach *attach, struct connection connection, struct node_port *port,
		const char *program);
void client_close(struct client *client);
/* Serves requests until @deadline. It may close the client, or schedule another turn. */
void client_take_turn(struct client *client, uint64_t deadline);
