#include "routing.h"

#include <stdlib.h>

#include "gsad/util/random.h"
#include "updown.h"

#define RECENT_ROUTES 16384
#define SWITCH_STRIDE 10125U /* the golden section of that, which spreads the switches evenly */
#define ANY_CABLE UINT8_MAX

struct destination {
	uint16_t last_switch;
	uint16_t ordinal; /* a switch's hosts have consecutive ones, whether they are up or not */
	uint8_t port;
	uint8_t cable; /* of the parallel ones that lead down to that switch */
};

/* A route that was worked out lately. LID 0 has none, so a zeroed one matches nothing. */
struct recent_route {
	uint16_t here, lid;
	uint8_t port;
};

struct routing {
	struct route_source source;
	const struct graph *graph;
	uint32_t version;	/* of the graph, at the last update */
	struct updown first;	/* over the links that the subnet started with */
	struct updown now;	/* valid only while `changed` */
	bool changed, extended; /* from those; by links that are new */
	uint16_t *divisors;	/* by switch */

	struct destination destinations[LID_UNICAST_MAX + 1];
	struct recent_route recent[RECENT_ROUTES];
};

static struct routing *routing_of(struct route_source *source)
{
	return container_of(source, struct routing, source);
}

static bool is_first_link(const struct routing *routing, uint16_t here, uint8_t port)
{
	const struct fan *fan = &routing->first.fans[here];

	for (unsigned int i = 0; i < fan->count; i++)
		if (fan->hops[i].port == port)
			return fan->hops[i].to == routing->graph->switches[here].ports[port].to;
	return false;
}

/* Each port draws a lot for the LID, so one that goes or comes moves only its own share. */
static uint8_t draw_port(uint16_t here, uint16_t lid, const uint8_t *ports, unsigned int count)
{
	uint8_t winner = LFT_NO_PORT;
	uint64_t best = 0;

	for (unsigned int i = 0; i < count; i++) {
		uint64_t lot = random_mix((uint64_t)here << 32 | (uint64_t)lid << 16 | ports[i]);

		if (lot >= best) {
			best = lot;
			winner = ports[i];
		}
	}
	return winner;
}

/* @first has the ports that would do on the first links, of which @digit chooses one. */
static uint8_t reroute(struct routing *routing, uint16_t here, uint16_t lid, uint32_t digit,
		       const uint8_t *first, unsigned int choices)
{
	uint8_t ports[NODE_MAX_PORTS + 1], port;
	unsigned int count =
		updown_ports(&routing->now, here, routing->destinations[lid].last_switch, ports);

	if (routing->extended) {
		port = draw_port(here, lid, ports, count);
		if (!is_first_link(routing, here, port))
			return port;
	}
	if (choices && memchr(ports, first[digit % choices], count))
		return first[digit % choices];
	/* The routes of a lost link go to the others in turn, which is more even than by lot. */
	if (choices > 1) {
		port = first[(digit + 1 + (digit / choices + here) % (choices - 1)) % choices];
		if (memchr(ports, port, count))
			return port;
	}
	return draw_port(here, lid, ports, count);
}

static uint8_t work_out_route(struct routing *routing, uint16_t here, uint16_t lid)
{
	const struct destination *destination = &routing->destinations[lid];
	uint8_t ports[NODE_MAX_PORTS + 1];
	uint32_t digit, count;

	if (destination->last_switch == NO_SWITCH)
		return LFT_NO_PORT;
	if (destination->last_switch == here)
		return destination->port;

	/* If all tiers chose by the same digit, they would leave most of the top idle. */
	digit = destination->ordinal / routing->divisors[here];
	if (destination->cable != ANY_CABLE &&
	    updown_is_last_hop(&routing->first, here, destination->last_switch))
		digit = destination->cable;
	count = updown_ports(&routing->first, here, destination->last_switch, ports);
	if (routing->changed)
		return reroute(routing, here, lid, digit, ports, count);
	return count ? ports[digit % count] : LFT_NO_PORT;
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
	struct routing *routing = routing_of(source);
	uint16_t here = (uint16_t)node->switch_index;
	/* A switch's routes to neighbouring LIDs share a cache line. */
	struct recent_route *recent =
		&routing->recent[(here * SWITCH_STRIDE + lid) % RECENT_ROUTES];

	if (lid && recent->lid == lid && recent->here == here)
		return recent->port;
	return remember_route(routing, recent, here, lid);
}

bool routing_is_detour(struct route_source *source, const struct node *node, uint16_t lid)
{
	struct routing *routing = routing_of(source);
	uint16_t target = routing->destinations[lid].last_switch;

	return target != NO_SWITCH &&
	       updown_is_detour(routing->changed ? &routing->now : &routing->first,
				(uint16_t)node->switch_index, target);
}

/*
 * A leaf with several cables to a spine gives each host one of them. Other leaves choose the spine
 * as if no cable were missing, so the host's ordinal skips those that are.
 */
static void choose_cable(struct destination *destination, const struct fan *fan)
{
	unsigned int parents = 0, place = 0;
	const struct hop *chosen;

	if (!fan->last_round)
		return;
	chosen = &fan->hops[destination->ordinal % fan->count];
	for (const struct hop *hop = fan->hops; hop < fan->hops + fan->count; hop++) {
		parents += !hop->round;
		place += !hop->round && hop->to < chosen->to;
	}
	destination->cable = chosen->round;
	destination->ordinal =
		(uint16_t)((destination->ordinal / fan->count * (fan->last_round + 1U) +
			    chosen->round) *
				   parents +
			   place);
}

void routing_set_lid(struct route_source *source, uint16_t lid, const struct node_port *end)
{
	struct routing *routing = routing_of(source);
	struct destination *destination = &routing->destinations[lid];
	const struct node_port *outlet = end ? port_outlet(end) : NULL;
	const struct graph_switch *sw;
	uint32_t ordinal;

	destination->last_switch = NO_SWITCH;
	if (!outlet)
		return;
	sw = graph_switch_of(routing->graph, outlet->node);
	ordinal = outlet->number ? sw->hosts_before + sw->ports[outlet->number].hosts_before
				 : outlet->node->switch_index;
	*destination = (struct destination){
		.last_switch = (uint16_t)outlet->node->switch_index,
		.ordinal = (uint16_t)(ordinal + (lid & (port_lid_count(end) - 1U))),
		.port = outlet->number,
		.cable = ANY_CABLE,
	};
	choose_cable(destination, &routing->first.fans[destination->last_switch]);
}

static void compare_with_first(struct routing *routing)
{
	routing->changed = routing->extended = false;
	for (uint32_t here = 0; here < routing->graph->count; here++) {
		const struct graph_switch *sw = &routing->graph->switches[here];
		const struct fan fan = routing->first.fans[here];
		unsigned int kept = 0, active = 0;

		for (const struct hop *hop = fan.hops; hop < fan.hops + fan.count; hop++)
			kept += sw->ports[hop->port].active && sw->ports[hop->port].to == hop->to;
		for (const struct graph_port *port = sw->ports; port < sw->end; port++)
			active += port->active && port->to != here;
		routing->extended |= active > kept;
		routing->changed |= active > kept || kept < fan.count || sw->gained_adapter;
	}
}

bool routing_update(struct route_source *source)
{
	struct routing *routing = routing_of(source);

	memset(routing->recent, 0, sizeof(routing->recent));
	if (routing->version == routing->graph->version)
		return false;
	routing->version = routing->graph->version;
	compare_with_first(routing);
	if (routing->changed)
		updown_rebuild(&routing->now, &routing->first);
	return true;
}

struct route_source *routing_create(const struct graph *graph)
{
	struct routing *routing = calloc(1, sizeof(*routing));

	if (!routing)
		return NULL;
	routing->source.route = route;
	routing->graph = graph;
	routing->version = graph->version - 1;
	routing->divisors = calloc(graph->count + 1, sizeof(*routing->divisors));
	if (!routing->divisors || updown_init(&routing->first, graph, &routing->source.searches) ||
	    updown_init(&routing->now, graph, &routing->source.searches)) {
		routing_destroy(&routing->source);
		return NULL;
	}
	routing->source.forgets = routing->first.row_count < graph->count;
	memset(routing->destinations, 0xff, sizeof(routing->destinations));
	updown_build(&routing->first, routing->divisors);
	return &routing->source;
}

void routing_destroy(struct route_source *source)
{
	struct routing *routing;

	if (!source)
		return;
	routing = routing_of(source);
	updown_destroy(&routing->first);
	updown_destroy(&routing->now);
	free(routing->divisors);
	free(routing);
}
