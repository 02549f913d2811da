/* The distances to a switch, worked out when a route to it is first asked for. */
#include "updown.h"

#include <stdlib.h>

/* Distances to every switch fit up to 4,096 switches. */
#define MAX_CACHED_DISTANCES (4096U * 4096U)

/* A distance is STEP for each hop, plus CLIMBS if the route begins upwards. */
#define CLIMBS 1
#define STEP 2
#define DETOUR 0xc000 /* plus the hops that it takes to meet a proper route */
#define UNREACHABLE UINT16_MAX

/* The switches above the target descend to it. Returns how many they are. */
static uint32_t measure_descents(struct updown *updown, uint16_t target, uint16_t *distance)
{
	uint16_t *queue = updown->queue;
	uint32_t count = 1;

	queue[0] = target;
	distance[target] = 0;
	for (uint32_t head = 0; head < count && distance[queue[head]] + STEP < DETOUR; head++) {
		const struct fan fan = updown->fans[queue[head]];

		for (const struct hop *hop = fan.hops; hop < fan.hops + fan.up; hop++) {
			if (distance[hop->to] == UNREACHABLE) {
				distance[hop->to] = distance[queue[head]] + STEP;
				queue[count++] = hop->to;
			}
		}
	}
	return count;
}

static uint16_t nearest(const struct hop *hops, unsigned int count, const uint16_t *distance)
{
	uint16_t least = UNREACHABLE;

	for (unsigned int i = 0; i < count; i++)
		least = MIN(least, distance[hops[i].to]);
	return least;
}

/* Those below them climb. Returns how many they are. */
static uint32_t measure_climbs(const struct updown *updown, uint16_t *distance)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < updown->graph->count; i++) {
		uint16_t here = updown->order[i], above;

		if (distance[here] != UNREACHABLE)
			continue;
		above = nearest(updown->fans[here].hops, updown->fans[here].up, distance);
		if (above + STEP < DETOUR) {
			distance[here] = (above | CLIMBS) + STEP;
			count++;
		}
	}
	return count;
}

static bool borders_on_route(const struct fan *fan, const uint16_t *distance)
{
	for (unsigned int i = fan->count; i--;)
		if (distance[fan->hops[i].to] < DETOUR)
			return true;
	return false;
}

/* The @left switches that remain go to the nearest one that has a route. */
static void measure_detours(struct updown *updown, uint16_t *distance, uint32_t left)
{
	uint16_t *queue = updown->queue;
	uint32_t count = 0;

	for (uint32_t i = 0; count < left && i < updown->graph->count; i++) {
		if (distance[i] == UNREACHABLE && borders_on_route(&updown->fans[i], distance)) {
			distance[i] = DETOUR;
			queue[count++] = (uint16_t)i;
		}
	}
	for (uint32_t head = 0;
	     head < count && count < left && distance[queue[head]] + 1 < UNREACHABLE; head++) {
		const struct fan fan = updown->fans[queue[head]];

		for (const struct hop *hop = fan.hops; hop < fan.hops + fan.count; hop++) {
			if (distance[hop->to] == UNREACHABLE) {
				distance[hop->to] = distance[queue[head]] + 1;
				queue[count++] = hop->to;
			}
		}
	}
}

static const uint16_t *distances_to(struct updown *updown, uint16_t target)
{
	uint32_t row = target < updown->row_count ? target : target % updown->row_count;
	uint32_t left = updown->graph->count;
	uint16_t *distance = updown->rows + (size_t)row * left;

	if (updown->row_target[row] == target)
		return distance;
	updown->row_target[row] = target;
	++*updown->searches;
	memset(distance, 0xff, left * sizeof(*distance));
	left -= measure_descents(updown, target, distance);
	left -= measure_climbs(updown, distance);
	measure_detours(updown, distance, left);
	return distance;
}

unsigned int updown_ports(struct updown *updown, uint16_t here, uint16_t target,
			  uint8_t ports[static NODE_MAX_PORTS + 1])
{
	const uint16_t *distance = distances_to(updown, target);
	const struct fan fan = updown->fans[here];
	const struct hop *hop = fan.hops, *end = fan.hops + fan.count;
	uint16_t wanted = distance[here] - STEP, ignored = 0;
	unsigned int count = 0;

	if (distance[here] == UNREACHABLE)
		return 0;
	if (distance[here] >= DETOUR) {
		wanted = nearest(fan.hops, fan.count, distance);
	} else if (distance[here] & CLIMBS) {
		end = fan.hops + fan.up;
		ignored = CLIMBS;
	} else {
		hop += fan.up;
	}
	for (; hop < end; hop++) {
		ports[count] = hop->port;
		count += (distance[hop->to] | ignored) == wanted;
	}
	return count;
}

bool updown_is_last_hop(struct updown *updown, uint16_t here, uint16_t target)
{
	return distances_to(updown, target)[here] == STEP;
}

bool updown_is_detour(struct updown *updown, uint16_t here, uint16_t target)
{
	return distances_to(updown, target)[here] >= DETOUR;
}

int updown_init(struct updown *updown, const struct graph *graph, uint32_t *searches)
{
	uint32_t count = MAX(graph->count, 1), rows = MIN(count, MAX_CACHED_DISTANCES / count);

	/* The two large arrays are not zeroed, so that they cost no memory until they are used. */
	*updown = (struct updown){
		.graph = graph,
		.order = calloc(count, sizeof(*updown->order)),
		.rank = calloc(count, sizeof(*updown->rank)),
		.fans = calloc(count, sizeof(*updown->fans)),
		.hops = reallocarray(NULL, graph->port_count + 1, sizeof(*updown->hops)),
		.queue = calloc(count, sizeof(*updown->queue)),
		.members = calloc(count, sizeof(*updown->members)),
		.marks = calloc(count, sizeof(*updown->marks)),
		.row_count = rows,
		.row_target = calloc(rows, sizeof(*updown->row_target)),
		.rows = reallocarray(NULL, (size_t)rows * count, sizeof(*updown->rows)),
	};
	updown->searches = searches;
	if (!updown->order || !updown->rank || !updown->fans || !updown->hops || !updown->queue ||
	    !updown->members || !updown->marks || !updown->row_target || !updown->rows)
		return -ENOMEM;
	return 0;
}

void updown_destroy(struct updown *updown)
{
	free(updown->order);
	free(updown->rank);
	free(updown->fans);
	free(updown->hops);
	free(updown->queue);
	free(updown->members);
	free(updown->marks);
	free(updown->row_target);
	free(updown->rows);
}
