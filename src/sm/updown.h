/*
 * Up/down routing. The switches are put in an order, from the top down, and a route never climbs
 * once it has descended. So no links can wait for each other in a circle: there is no credit loop.
 *
 * Any two switches with hosts have such a route. Others, such as two spines, may have none; they
 * take a detour, which no route between hosts shares.
 */
#pragma once

#include "graph.h"

struct hop {
	uint16_t to;
	uint8_t port;
	uint8_t round; /* how many links to the same switch come before it */
};

/* A switch's hops: first those that lead up. In each half parallel links come round by round. */
struct fan {
	struct hop *hops;
	uint8_t up, count, last_round;
};

/* A copy of the links as they were when it was built. */
struct updown {
	const struct graph *graph;
	uint16_t *order, *rank;
	struct fan *fans;
	struct hop *hops;
	uint16_t *queue, *members, *marks; /* room to work in */

	uint32_t row_count;
	uint16_t *row_target; /* the switch that each row has the distances to */
	uint16_t *rows;
	uint32_t *searches; /* counts the rows that were worked out */
};

/* Allocates all that it will ever need. Returns 0 or -ENOMEM, and needs updown_destroy(). */
int updown_init(struct updown *updown, const struct graph *graph, uint32_t *searches);
void updown_destroy(struct updown *updown);

/*
 * Takes in the links that are up, and orders the switches as the tiers of a tree. A switch's
 * divisor is how many switches of its tier a host below it could have chosen among.
 */
void updown_build(struct updown *updown, uint16_t *divisors);
/* Takes in the links that are Active, and keeps as much of @first's order as they allow. */
void updown_rebuild(struct updown *updown, const struct updown *first);

/* The ports by which the best routes to another switch leave @here. Returns their number. */
unsigned int updown_ports(struct updown *updown, uint16_t here, uint16_t target,
			  uint8_t ports[static NODE_MAX_PORTS + 1]);
/* Whether those routes are one hop down; whether they are detours. */
bool updown_is_last_hop(struct updown *updown, uint16_t here, uint16_t target);
bool updown_is_detour(struct updown *updown, uint16_t here, uint16_t target);
