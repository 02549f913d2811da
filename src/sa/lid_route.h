/* The way that a packet would take through the forwarding tables. */
#pragma once

#include "gsad/node/node.h"

/* A longer route is taken for a loop. */
#define ROUTE_MAX_LINKS 66

struct lid_route {
	unsigned int links;
	struct node_port *exits[ROUTE_MAX_LINKS]; /* the port by which it leaves each node */
};

/* Follows @dlid over active links. False if that does not lead to @destination. */
bool lid_route_trace(struct lid_route *route, struct node_port *source,
		     const struct node_port *destination, uint16_t dlid);
