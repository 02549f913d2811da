/* What a walk has found: its order, and the judgement of its links. */
#include "discovery.h"

#include <stdlib.h>

const char link_not_active[] = "not active";

void discovery_free(struct discovery *found)
{
	for (size_t i = 0; i < found->node_count; i++) {
		for (const struct found_port *port = first_port(found->nodes[i]); port;
		     port = next_port(port))
			free(port->counts);
		free(found->nodes[i]);
	}
	free(found->nodes);
	free(found->problems);
	*found = (struct discovery){ 0 };
}

static int compare_nodes(const void *first, const void *second)
{
	const struct found_node *a = *(struct found_node *const *)first;
	const struct found_node *b = *(struct found_node *const *)second;

	if (a->type == b->type)
		return (a->guid > b->guid) - (a->guid < b->guid);
	if (a->type == NODE_SWITCH || b->type == NODE_SWITCH)
		return a->type == NODE_SWITCH ? -1 : 1;
	return (int)a->type - (int)b->type;
}

static int compare_problems(const void *first, const void *second)
{
	const struct problem *a = first, *b = second;
	int order = memcmp(a->route.ports, b->route.ports, sizeof(a->route.ports));

	if (!order)
		order = a->port->number - b->port->number;
	return order ? order : strcmp(a->request, b->request);
}

void discovery_sort(struct discovery *found)
{
	qsort(found->nodes, found->node_count, sizeof(*found->nodes), compare_nodes);
	for (size_t i = 0; i < found->node_count; i++)
		found->nodes[i]->index = (uint32_t)i;
	if (found->problem_count)
		qsort(found->problems, found->problem_count, sizeof(*found->problems),
		      compare_problems);
}

bool route_to_port(const struct discovery *found, const struct found_port *port,
		   struct dr_path *route)
{
	*route = port->node->route;
	if (port->node->type == NODE_SWITCH || port == found->origin)
		return true;
	if (!port->peer)
		return false;
	*route = port->peer->node->route;
	return dr_path_extend(route, port->peer->number);
}

struct link_rate link_rate_of(const struct found_port *port)
{
	struct link_rate near = port->rate, far = port->peer->rate;

	/* The ends differ if only one of them could tell FDR10 from QDR. */
	return !near.width || far.speed > near.speed ? far : near;
}

struct link_rate link_best_rate(const struct found_port *port)
{
	const struct found_port *peer = port->peer;
	const struct speed_bits speeds = {
		.base = port->speeds.base & peer->speeds.base,
		.extended = port->speeds.extended & peer->speeds.extended,
		.extended2 = port->speeds.extended2 & peer->speeds.extended2,
		.mellanox = port->speeds.mellanox & peer->speeds.mellanox,
	};

	return (struct link_rate){ width_widest(port->widths & peer->widths),
				   speed_fastest(speeds) };
}

bool link_is_slow(const struct found_port *port)
{
	struct link_rate rate = link_rate_of(port), best = link_best_rate(port);

	return rate.width && best.width && link_rate_data_mbps(rate) < link_rate_data_mbps(best);
}

static const char *port_failure(const struct found_port *port)
{
	if (port->silent)
		return "loses requests";
	for (enum counter counter = 0; port->counts && counter < MAIN_COUNTERS; counter++) {
		enum counter_cause cause = counter_table[counter].cause;

		if ((cause == CAUSE_CABLE || cause == CAUSE_LINK_DOWN) &&
		    port->counts->values[counter])
			return counter_table[counter].name;
	}
	return port->state && port->state != PORT_ACTIVE ? link_not_active : NULL;
}

const char *link_failure(const struct found_port *port)
{
	const char *failure = port_failure(port);

	return failure ? failure : port_failure(port->peer);
}
