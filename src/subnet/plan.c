#include "plan.h"

#include <stdlib.h>

#define NO_SWITCH UINT16_MAX /* there are fewer switches than LIDs */
#define UNREACHABLE UINT16_MAX
/* Distances to every switch fit up to 4,096 switches. Untouched rows cost no memory. */
#define MAX_CACHED_DISTANCES (4096U * 4096U)
#define RECENT_ROUTES 16384
#define SWITCH_STRIDE 10125U /* the golden section of that, which spreads the switches evenly */

struct edge {
	uint16_t to;
	uint8_t port;
};

struct destination {
	uint16_t last_switch;
	uint16_t ordinal; /* a switch's hosts have consecutive ones */
	uint8_t port;
};

/* A route that was worked out lately. LID 0 has none, so a zeroed one matches nothing. */
struct recent_route {
	uint16_t here, lid;
	uint8_t port;
};

struct plan {
	struct route_plan route_plan;
	const struct node_set *nodes;
	uint32_t *first_edge; /* by switch, and one more */
	struct edge *edges;
	uint16_t *queue;

	uint32_t row_count;
	uint16_t *row_target; /* the switch that each row has the distances to */
	uint16_t *rows;

	struct destination destinations[LID_UNICAST_MAX + 1];
	struct recent_route recent[RECENT_ROUTES];
};

static void measure_distances(struct plan *plan, uint16_t target, uint16_t *distance)
{
	uint32_t head = 0, tail = 0;

	memset(distance, 0xff, plan->nodes->switch_count * sizeof(*distance));
	distance[target] = 0;
	plan->queue[tail++] = target;
	while (head < tail) {
		uint16_t from = plan->queue[head++];

		for (uint32_t i = plan->first_edge[from]; i < plan->first_edge[from + 1]; i++) {
			uint16_t to = plan->edges[i].to;

			if (distance[to] == UNREACHABLE) {
				distance[to] = distance[from] + 1;
				plan->queue[tail++] = to;
			}
		}
	}
}

static const uint16_t *distances_to(struct plan *plan, uint16_t target)
{
	uint32_t row = target < plan->row_count ? target : target % plan->row_count;
	uint16_t *distance = plan->rows + (size_t)row * plan->nodes->switch_count;

	if (plan->row_target[row] != target) {
		plan->row_target[row] = target;
		plan->route_plan.searches++;
		measure_distances(plan, target, distance);
	}
	return distance;
}

static uint8_t work_out_route(struct plan *plan, uint16_t here, uint16_t lid)
{
	const struct destination *destination = &plan->destinations[lid];
	uint32_t ordinal = destination->ordinal, count = 0;
	uint8_t nearer[NODE_MAX_PORTS + 1];
	const uint16_t *distance;
	uint32_t remaining;

	if (destination->last_switch == NO_SWITCH)
		return LFT_NO_PORT;
	if (destination->last_switch == here)
		return destination->port;

	distance = distances_to(plan, destination->last_switch);
	remaining = distance[here];
	for (uint32_t i = plan->first_edge[here]; i < plan->first_edge[here + 1]; i++) {
		nearer[count] = plan->edges[i].port;
		count += distance[plan->edges[i].to] < remaining;
	}
	if (!count)
		return LFT_NO_PORT;
	/*
	 * The ordinal alone would make the same choice at every level of a tree, and leave most of
	 * the top idle. Its next digit, times the distance, makes successive choices independent.
	 */
	return nearer[(ordinal + ordinal / count * remaining) % count];
}

/* Out of line, so that a hit in route() saves no registers. */
static NOINLINE uint8_t remember_route(struct plan *plan, struct recent_route *recent,
				       uint16_t here, uint16_t lid)
{
	*recent = (struct recent_route){ here, lid, work_out_route(plan, here, lid) };
	return recent->port;
}

static uint8_t route(struct route_plan *route_plan, const struct node *node, uint16_t lid)
{
	struct plan *plan = container_of(route_plan, struct plan, route_plan);
	uint16_t here = (uint16_t)node->switch_index;
	/* A switch's routes to neighbouring LIDs share a cache line. */
	struct recent_route *recent = &plan->recent[(here * SWITCH_STRIDE + lid) % RECENT_ROUTES];

	if (lid && recent->lid == lid && recent->here == here)
		return recent->port;
	return remember_route(plan, recent, here, lid);
}

static void add_destination(struct plan *plan, const struct node_port *end,
			    const struct node_port *last_hop, uint16_t *ordinal)
{
	uint16_t first = port_lid(end) & (uint16_t)-port_lid_count(end);

	for (uint16_t lid = first; first && lid < first + port_lid_count(end); lid++) {
		/* A port out of the manager's reach may hold a LID that another has now. */
		if (plan->nodes->by_lid[lid] && plan->nodes->by_lid[lid] != end)
			continue;
		plan->destinations[lid] = (struct destination){
			.last_switch = (uint16_t)last_hop->node->switch_index,
			.ordinal = (*ordinal)++,
			.port = last_hop->number,
		};
	}
}

static bool is_active(const struct node_port *port)
{
	return port_state(port) == PORT_ACTIVE && port_state(port->peer) == PORT_ACTIVE;
}

void plan_update(struct route_plan *route_plan)
{
	struct plan *plan = container_of(route_plan, struct plan, route_plan);
	uint16_t host_ordinal = 0, switch_ordinal = 0;
	uint32_t edge_count = 0;

	memset(plan->destinations, 0xff, sizeof(plan->destinations));
	memset(plan->recent, 0, sizeof(plan->recent));
	memset(plan->row_target, 0xff, plan->row_count * sizeof(*plan->row_target));
	node_set_for_each(node, plan->nodes) {
		if (!node_is_switch(node))
			continue;
		add_destination(plan, &node->ports[0], &node->ports[0], &switch_ordinal);
		node_for_each_physical_port(port, node) {
			if (!is_active(port))
				continue;
			if (node_is_switch(port->peer->node))
				plan->edges[edge_count++] =
					(struct edge){ (uint16_t)port->peer->node->switch_index,
						       port->number };
			else
				add_destination(plan, port->peer, port, &host_ordinal);
		}
		plan->first_edge[node->switch_index + 1] = edge_count;
	}
}

struct route_plan *plan_create(const struct node_set *nodes)
{
	uint32_t switches = MAX(nodes->switch_count, 1);
	struct plan *plan = calloc(1, sizeof(*plan));
	size_t port_count = 1;

	if (!plan)
		return NULL;
	node_set_for_each(node, nodes)
		port_count += node_is_switch(node) ? node->port_count : 0;

	plan->route_plan.route = route;
	plan->nodes = nodes;
	plan->row_count = MIN(switches, MAX_CACHED_DISTANCES / switches);
	plan->first_edge = calloc(switches + 1, sizeof(*plan->first_edge));
	plan->edges = calloc(port_count, sizeof(*plan->edges));
	plan->queue = calloc(switches, sizeof(*plan->queue));
	plan->row_target = calloc(plan->row_count, sizeof(*plan->row_target));
	plan->rows = calloc((size_t)plan->row_count * switches, sizeof(*plan->rows));
	if (!plan->first_edge || !plan->edges || !plan->queue || !plan->row_target || !plan->rows) {
		plan_destroy(&plan->route_plan);
		return NULL;
	}
	return &plan->route_plan;
}

void plan_destroy(struct route_plan *route_plan)
{
	struct plan *plan;

	if (!route_plan)
		return;
	plan = container_of(route_plan, struct plan, route_plan);
	free(plan->first_edge);
	free(plan->edges);
	free(plan->queue);
	free(plan->row_target);
	free(plan->rows);
	free(plan);
}
