/* The order of the switches, and their hops up and down in it. */
#include "updown.h"

#define UNMARKED UINT16_MAX

static void clear_marks(const struct updown *updown, uint16_t *marks)
{
	memset(marks, 0xff, updown->graph->count * sizeof(*marks));
}

/* Goes on from the @count switches in @queue, over links that are up. Returns the new count. */
static uint32_t measure(const struct graph *graph, uint16_t *queue, uint32_t count,
			uint16_t *distance)
{
	for (uint32_t head = 0; head < count; head++) {
		const struct graph_switch *sw = &graph->switches[queue[head]];

		for (const struct graph_port *port = sw->ports; port < sw->end; port++) {
			if (port->to != NO_SWITCH && distance[port->to] == UNMARKED) {
				distance[port->to] = distance[queue[head]] + 1;
				queue[count++] = port->to;
			}
		}
	}
	return count;
}

/* Lists the switches by their distance from the one with most hosts, which is surely a leaf. */
static void list_from_leaf(struct updown *updown, uint16_t *list)
{
	const struct graph *graph = updown->graph;
	uint32_t leaf = 0, count = 0;

	for (uint32_t i = 0; i < graph->count; i++)
		if (graph->switches[i].hosts > graph->switches[leaf].hosts)
			leaf = i;
	clear_marks(updown, updown->marks);
	for (uint32_t i = leaf; count < graph->count; i = (i + 1) % graph->count) {
		if (updown->marks[i] == UNMARKED) {
			updown->marks[i] = 0;
			list[count] = (uint16_t)i;
			count += measure(graph, list + count, 1, updown->marks);
		}
	}
}

/* Spines may have a few hosts too. */
static bool is_leaf(const struct graph *graph, const struct graph_switch *sw)
{
	if (!sw->hosts)
		return false;
	for (const struct graph_port *port = sw->ports; port < sw->end; port++)
		if (port->to != NO_SWITCH && graph->switches[port->to].hosts > 2 * sw->hosts)
			return false;
	return true;
}

/* A switch's tier is its distance from the nearest leaf, or 0 if there is none. */
static void measure_tiers(struct updown *updown, uint16_t *tier)
{
	const struct graph *graph = updown->graph;
	uint32_t count = 0;

	for (uint32_t i = 0; i < graph->count; i++) {
		tier[i] = is_leaf(graph, &graph->switches[i]) ? 0 : UNMARKED;
		if (!tier[i])
			updown->queue[count++] = (uint16_t)i;
	}
	measure(graph, updown->queue, count, tier);
	for (uint32_t i = 0; i < graph->count; i++)
		if (tier[i] == UNMARKED)
			tier[i] = 0;
}

/*
 * Higher tiers first. Within one, as in all of a torus, the distance from one switch decides.
 * Leaves the tiers in updown->marks.
 */
static void order_by_tier(struct updown *updown)
{
	uint32_t count = updown->graph->count;
	uint16_t *list = updown->members, *tier = updown->marks, *next = updown->queue;
	uint16_t place = 0;

	list_from_leaf(updown, list);
	measure_tiers(updown, tier);
	memset(next, 0, count * sizeof(*next));
	for (uint32_t i = 0; i < count; i++)
		next[tier[i]]++;
	for (uint32_t level = count; level--;) {
		place += next[level];
		next[level] = place - next[level];
	}
	for (uint32_t i = 0; i < count; i++)
		updown->order[next[tier[list[i]]]++] = list[i];
}

/* Lists the switches of the next tier that @here has links to, each once. Returns how many. */
static uint32_t list_parents(struct updown *updown, const uint16_t *tier, uint16_t here)
{
	uint16_t *last_child = updown->members;
	const struct graph_switch *sw = &updown->graph->switches[here];
	uint32_t count = 0;

	for (const struct graph_port *port = sw->ports; port < sw->end; port++) {
		if (port->to != NO_SWITCH && tier[port->to] > tier[here] &&
		    last_child[port->to] != here) {
			last_child[port->to] = here;
			updown->queue[count++] = port->to;
		}
	}
	return count;
}

static void find_divisors(struct updown *updown, const uint16_t *tier, uint16_t *divisors)
{
	uint32_t limit = MIN(updown->graph->host_count, UINT16_MAX);

	clear_marks(updown, updown->members);
	for (uint32_t i = updown->graph->count; i--;) {
		uint16_t here = updown->order[i], own = MAX(divisors[here], 1);
		uint32_t parents = list_parents(updown, tier, here);
		uint16_t next = own * parents < limit ? (uint16_t)(own * parents) : own;

		divisors[here] = own;
		for (const uint16_t *parent = updown->queue; parents--; parent++)
			divisors[*parent] = MAX(divisors[*parent], next);
	}
}

static void take_fan(struct updown *updown, uint16_t here, bool active_only)
{
	const struct graph_switch *sw = &updown->graph->switches[here];
	struct hop *hops = updown->hops + (sw->ports - updown->graph->ports), down[NODE_MAX_PORTS];
	uint16_t rank = updown->rank[here];
	unsigned int ups = 0, downs = 0;

	for (const struct graph_port *port = sw->ports; port < sw->end; port++) {
		struct hop hop = { .to = port->to, .port = (uint8_t)(port - sw->ports) };

		if (hop.to == NO_SWITCH || hop.to == here || (active_only && !port->active))
			continue;
		if (updown->rank[hop.to] < rank)
			hops[ups++] = hop;
		else
			down[downs++] = hop;
	}
	memcpy(hops + ups, down, downs * sizeof(*hops));
	updown->fans[here] =
		(struct fan){ .hops = hops, .up = (uint8_t)ups, .count = (uint8_t)(ups + downs) };
}

static void take_fans(struct updown *updown, bool active_only)
{
	for (uint32_t i = 0; i < updown->graph->count; i++)
		updown->rank[updown->order[i]] = (uint16_t)i;
	for (uint32_t i = 0; i < updown->graph->count; i++)
		take_fan(updown, (uint16_t)i, active_only);
}

enum direction {
	DOWNWARDS,
	ANY_WAY,
};

/* Lists the switches that lie that way from @start, and marks them with it. Returns how many. */
static uint32_t flood(const struct updown *updown, uint16_t start, enum direction direction,
		      uint16_t *list, uint16_t *marks)
{
	uint32_t count = 1;

	list[0] = marks[start] = start;
	for (uint32_t head = 0; head < count; head++) {
		const struct fan fan = updown->fans[list[head]];

		for (unsigned int i = direction == DOWNWARDS ? fan.up : 0; i < fan.count; i++) {
			if (marks[fan.hops[i].to] != start) {
				marks[fan.hops[i].to] = start;
				list[count++] = fan.hops[i].to;
			}
		}
	}
	return count;
}

static uint32_t count_with_hosts(const struct graph *graph, const uint16_t *list, uint32_t count)
{
	uint32_t with_hosts = 0;

	for (uint32_t i = 0; i < count; i++)
		with_hosts += graph->switches[list[i]].has_adapter;
	return with_hosts;
}

/* Whether one switch is above all hosts of the island, the first @count of updown->members. */
static bool has_summit(struct updown *updown, uint32_t count)
{
	uint32_t wanted = count_with_hosts(updown->graph, updown->members, count);

	for (uint32_t i = 0; i < count; i++) {
		uint16_t top = updown->members[i];
		uint32_t below;

		if (updown->fans[top].up)
			continue;
		below = flood(updown, top, DOWNWARDS, updown->queue, updown->marks);
		if (count_with_hosts(updown->graph, updown->queue, below) == wanted)
			return true;
	}
	return false;
}

/* Leaves in updown->rank, for each switch, the highest of its island. */
static bool all_islands_have_summits(struct updown *updown)
{
	uint16_t *island = updown->rank;
	bool all = true;

	clear_marks(updown, island);
	clear_marks(updown, updown->marks);
	for (uint32_t i = 0; i < updown->graph->count; i++) {
		uint16_t top = updown->order[i];

		if (island[top] == UNMARKED)
			all &= has_summit(updown,
					  flood(updown, top, ANY_WAY, updown->members, island));
	}
	return all;
}

enum standing {
	AHEAD = UNMARKED, /* its turn has not come */
	BESIDE = 0,	  /* likewise, and a neighbour has been placed */
	PASSED,		  /* at its turn, none had */
	PLACED,
};

/* Appends @here to @list, and then all that have waited for it. Returns the new count. */
static uint32_t place(struct updown *updown, uint16_t here, uint16_t *list, uint32_t count)
{
	uint16_t *standing = updown->marks;
	uint32_t head = count;

	standing[here] = PLACED;
	for (list[count++] = here; head < count; head++) {
		const struct fan fan = updown->fans[list[head]];

		for (const struct hop *hop = fan.hops; hop < fan.hops + fan.count; hop++) {
			if (standing[hop->to] == AHEAD) {
				standing[hop->to] = BESIDE;
			} else if (standing[hop->to] == PASSED) {
				standing[hop->to] = PLACED;
				list[count++] = hop->to;
			}
		}
	}
	return count;
}

/* Lowers each switch until it has a way up, so that the highest of an island is its summit. */
static void lower_lesser_tops(struct updown *updown)
{
	const uint16_t *island = updown->rank;
	uint32_t count = 0;

	clear_marks(updown, updown->marks);
	for (uint32_t i = 0; i < updown->graph->count; i++) {
		uint16_t here = updown->order[i];

		if (island[here] == here || updown->marks[here] == BESIDE)
			count = place(updown, here, updown->queue, count);
		else
			updown->marks[here] = PASSED;
	}
	memcpy(updown->order, updown->queue, count * sizeof(*updown->order));
}

static void take_links(struct updown *updown, bool active_only)
{
	take_fans(updown, active_only);
	if (!all_islands_have_summits(updown)) {
		lower_lesser_tops(updown);
		take_fans(updown, active_only);
	}
	memset(updown->row_target, 0xff, updown->row_count * sizeof(*updown->row_target));
}

static bool comes_after(struct hop a, struct hop b)
{
	return a.round != b.round ? a.round > b.round : a.to > b.to;
}

/* Then all switches list their parents alike, however the cables were plugged. Returns the last
 * round. */
static uint8_t sort_hops(struct hop *hops, unsigned int count, uint16_t *rounds)
{
	for (unsigned int i = 0; i < count; i++)
		rounds[hops[i].to] = 0;
	for (unsigned int i = 0; i < count; i++) {
		struct hop hop = hops[i];
		unsigned int at = i;

		hop.round = (uint8_t)rounds[hop.to]++;
		for (; at && comes_after(hops[at - 1], hop); at--)
			hops[at] = hops[at - 1];
		hops[at] = hop;
	}
	return count ? hops[count - 1].round : 0;
}

void updown_build(struct updown *updown, uint16_t *divisors)
{
	order_by_tier(updown);
	find_divisors(updown, updown->marks, divisors);
	take_links(updown, false);
	for (uint32_t i = 0; i < updown->graph->count; i++) {
		struct fan *fan = &updown->fans[i];
		uint8_t up = sort_hops(fan->hops, fan->up, updown->marks);
		uint8_t down = sort_hops(fan->hops + fan->up, fan->count - fan->up, updown->marks);

		fan->last_round = MAX(up, down);
	}
}

void updown_rebuild(struct updown *updown, const struct updown *first)
{
	memcpy(updown->order, first->order, updown->graph->count * sizeof(*updown->order));
	take_links(updown, true);
}
