/* Directed routes, from the local port. */
#pragma once

#include "gsad/wire/mad.h"

#define ROUTE_MAX_HOPS (UMAD_SMP_MAX_HOPS - 1)
#define ROUTE_TEXT_SIZE (UMAD_SMP_MAX_HOPS * sizeof("254"))

/* A zeroed one leads to the local node. */
struct route {
	uint8_t hops;
	uint8_t ports[ROUTE_MAX_HOPS]; /* by which each node is left */
};

/* Returns false if the route is as long as one can be. */
bool route_extend(struct route *route, uint8_t port);

/* Reads "0,1,5". Returns 0, -EINVAL or -E2BIG. */
int route_parse(const char *text, struct route *route);

char *route_text(const struct route *route, char text[static ROUTE_TEXT_SIZE]);
