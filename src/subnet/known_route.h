/*
 * The routes that LID-routed MADs have taken lately. A MAD that is like an earlier one goes the
 * same way, with nothing looked up or checked, until node_set_forget_routes(). Only routes that
 * arrived over sound links are kept, so each drop, trap and loss is still worked out afresh.
 */
#pragma once

#include "gsad/subnet/subnet.h"

#define KNOWN_ROUTES 4096
/* Enough for a fat tree of four tiers. */
#define KNOWN_ROUTE_LINKS 8

struct known_route {
	uint64_t epoch; /* of the nodes, when it was taken; 0 until it has arrived */
	const struct node_port *source;
	uint64_t packet; /* all that the switches look at */
	uint32_t links;	 /* more than KNOWN_ROUTE_LINKS if it cannot be kept */
	struct node_port *exits[KNOWN_ROUTE_LINKS];
};

/* The entry for a MAD that is about to depart: its route, or else an empty one to note that in. */
static inline struct known_route *known_route_of(struct subnet *subnet, const struct mad *mad)
{
	const struct mad_transit *transit = &mad->transit;
	uint64_t packet = (uint64_t)class_is_smp(mad->header->mgmt_class) << 40 |
			  (uint64_t)mad->peer.sl << 32 | (uint64_t)transit->pkey << 16 |
			  transit->dlid;
	struct known_route *route =
		&subnet->known_routes[path_place(transit->slid, transit->dlid) % KNOWN_ROUTES];

	if (route->epoch != subnet->nodes.epoch || route->source != mad->local ||
	    route->packet != packet) {
		route->epoch = route->links = 0;
		route->source = mad->local;
		route->packet = packet;
	}
	return route;
}

/* These two take NULL. */
static inline void known_route_add(struct known_route *route, struct node_port *exit)
{
	if (!route)
		return;
	if (exit->fault || route->links >= KNOWN_ROUTE_LINKS)
		route->links = KNOWN_ROUTE_LINKS + 1;
	else
		route->exits[route->links++] = exit;
}

static inline void known_route_keep(struct known_route *route, const struct node_set *nodes)
{
	if (route && route->links && route->links <= KNOWN_ROUTE_LINKS)
		route->epoch = nodes->epoch;
}
