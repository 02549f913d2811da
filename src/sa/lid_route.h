/* The way that a packet would take through the forwarding tables. */
#pragma once

#include "server.h"

/* It lasts until the next one is traced. */
struct lid_route {
	unsigned int links;
	struct node_port **exits; /* the port by which it leaves each node */
};

/* A route of more links has a loop. */
static inline uint32_t lid_route_capacity(const struct node_set *nodes)
{
	return nodes->switch_count + 1;
}

/* Follows @dlid over active links. False if that does not lead to @destination. */
bool lid_route_trace(struct lid_route *route, const struct sa *sa, struct node_port *source,
		     const struct node_port *destination, uint16_t dlid);
