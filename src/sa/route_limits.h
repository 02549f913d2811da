/* What one direction of a path allows. */
#pragma once

#include "gsad/wire/pma.h"
#include "server.h"

#define ANY_SL SL_COUNT
#define KNOWN_LIMITS 4096

struct route_query {
	struct node_port *from;
	const struct node_port *to;
	uint16_t dlid;
	uint8_t sl; /* or ANY_SL */
};

struct route_limits {
	uint8_t mtu, rate, sl;
};

/* A verdict that stands until node_set_forget_routes(), as those of subnet/known_route.h do. */
struct known_limits {
	uint64_t epoch;
	struct route_query query;
	uint32_t links;
	struct route_limits limits;
};

/* False if there is no such route. Adds its length to the search's work. */
bool route_limits_find(struct search *search, const struct route_query *query,
		       struct route_limits *limits);
