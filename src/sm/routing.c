#include "routing.h"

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

struct routing {
	struct route_source source;
	const struct node_set *nodes;
	const struct sm_view *sm;
	uint32_t *first_edge; /* by switch, and one more */
	struct edge *edges;
	uint16_t *queue;

	uint32_t row_count;
	uint16_t *row_target; /* the switch that each row has the distances to */
	uint16_t *rows;

	struct destination destinations[LID_UNICAST_MAX + 1];
	struct recent_route recent[RECENT_ROUTES];
};

static void measure_distances(struct routing *routing, uint16_t target, uint16_t *distance)
{
	uint32_t head = 0, tail = 0;

	memset(distance, 0xff, routing->nodes->switch_count * sizeof(*distance));
	distance[target] = 0;
	routing->queue[tail++] = target;
	while (head < tail) {
		uint16_t from = routing->queue[head++];

		for (uint32_t i = routing->first_edge[from]; i < routing->first_edge[from + 1];
		     i++) {
			uint16_t to = routing->edges[i].to;

			if (distance[to] == UNREACHABLE) {
				distance[to] = distance[from] + 1;
				routing->queue[tail++] = to;
			}
		}
	}
}

static const uint16_t *distances_to(struct routing *routing, uint16_t target)
{
	uint32_t row = target < routing->row_count ? target : target % routing->row_count;
	uint16_t *distance = routing->rows + (size_t)row * routing->nodes->switch_count;

	if (routing->row_target[row] != target) {
		routing->row_target[row] = target;
		routing->source.searches++;
		measure_distances(routing, target, distance);
	}
	return distance;
}

static uint8_t work_out_route(struct routing *routing, uint16_t here, uint16_t lid)
{
	const struct destination *destination = &routing->destinations[lid];
	uint32_t ordinal = destination->ordinal, count = 0;
	uint8_t nearer[NODE_MAX_PORTS + 1];
	const uint16_t *distance;
	uint32_t remaining;

	if (destination->last_switch == NO_SWITCH)
		return LFT_NO_PORT;
	if (destination->last_switch == here)
		return destination->port;

	distance = distances_to(routing, destination->last_switch);
	remaining = distance[here];
	for (uint32_t i = routing->first_edge[here]; i < routing->first_edge[here + 1]; i++) {
		nearer[count] = routing->edges[i].port;
		count += distance[routing->edges[i].to] < remaining;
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
static NOINLINE uint8_t remember_route(struct routing *routing, struct recent_route *recent,
				       uint16_t here, uint16_t lid)
{
	*recent = (struct recent_route){ here, lid, work_out_route(routing, here, lid) };
	return recent->port;
}

static uint8_t route(struct route_source *source, const struct node *node, uint16_t lid)
{
	struct routing *routing = container_of(source, struct routing, source);
	uint16_t here = (uint16_t)node->switch_index;
	/* A switch's routes to neighbouring LIDs share a cache line. */
	struct recent_route *recent =
		&routing->recent[(here * SWITCH_STRIDE + lid) % RECENT_ROUTES];

	if (lid && recent->lid == lid && recent->here == here)
		return recent->port;
	return remember_route(routing, recent, here, lid);
}

static void add_destination(struct routing *routing, const struct node_port *end,
			    const struct node_port *last_hop, uint16_t *ordinal)
{
	uint16_t first = port_lid(end) & (uint16_t)-port_lid_count(end);

	for (uint16_t lid = first; first && lid < first + port_lid_count(end); lid++) {
		/* A port out of the manager's reach may hold a LID that another has now. */
		if (routing->sm->by_lid[lid] && routing->sm->by_lid[lid] != end)
			continue;
		routing->destinations[lid] = (struct destination){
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

void routing_update(struct route_source *source)
{
	struct routing *routing = container_of(source, struct routing, source);
	uint16_t host_ordinal = 0, switch_ordinal = 0;
	uint32_t edge_count = 0;

	memset(routing->destinations, 0xff, sizeof(routing->destinations));
	memset(routing->recent, 0, sizeof(routing->recent));
	memset(routing->row_target, 0xff, routing->row_count * sizeof(*routing->row_target));
	node_set_for_each(node, routing->nodes) {
		if (!node_is_switch(node))
			continue;
		add_destination(routing, &node->ports[0], &node->ports[0], &switch_ordinal);
		node_for_each_physical_port(port, node) {
			if (!is_active(port))
				continue;
			if (node_is_switch(port->peer->node))
				routing->edges[edge_count++] =
					(struct edge){ (uint16_t)port->peer->node->switch_index,
						       port->number };
			else
				add_destination(routing, port->peer, port, &host_ordinal);
		}
		routing->first_edge[node->switch_index + 1] = edge_count;
	}
}

struct route_source *routing_create(const struct node_set *nodes, const struct sm_view *sm)
{
	uint32_t switches = MAX(nodes->switch_count, 1);
	struct routing *routing = calloc(1, sizeof(*routing));
	size_t port_count = 1;

	if (!routing)
		return NULL;
	node_set_for_each(node, nodes)
		port_count += node_is_switch(node) ? node->port_count : 0;

	routing->source.route = route;
	routing->nodes = nodes;
	routing->sm = sm;
	routing->row_count = MIN(switches, MAX_CACHED_DISTANCES / switches);
	routing->first_edge = calloc(switches + 1, sizeof(*routing->first_edge));
	routing->edges = calloc(port_count, sizeof(*routing->edges));
	routing->queue = calloc(switches, sizeof(*routing->queue));
	routing->row_target = calloc(routing->row_count, sizeof(*routing->row_target));
	routing->rows = calloc((size_t)routing->row_count * switches, sizeof(*routing->rows));
	if (!routing->first_edge || !routing->edges || !routing->queue || !routing->row_target ||
	    !routing->rows) {
		routing_destroy(&routing->source);
		return NULL;
	}
	return &routing->source;
}

void routing_destroy(struct route_source *source)
{
	struct routing *routing;

	if (!source)
		return;
	routing = container_of(source, struct routing, source);
	free(routing->first_edge);
	free(routing->edges);
	free(routing->queue);
	free(routing->row_target);
	free(routing->rows);
	free(routing);
}
