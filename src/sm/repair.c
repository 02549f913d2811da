/*
 * A switch whose route works keeps it, and any other takes the SM's. That makes no loop: the SM's
 * hops get nearer until they meet a working route, and those pass through working switches only.
 */
#include "gsad/node/switch.h"
#include "sweep.h"

enum verdict {
	UNTRIED,
	BROKEN, /* also while it is being followed, which catches loops */
	WORKING,
};

/* Follows the route from @node until its fate is known, and marks the switches on the way. */
static void follow(struct sweep *sweep, struct node *node, uint16_t lid)
{
	const struct node_port *target = sweep->sm->by_lid[lid];
	enum verdict verdict = BROKEN;
	uint32_t depth = 0;

	while (node && node_is_switch(node) && sweep->marks[node->index] == UNTRIED) {
		const struct node_port *exit = node_port_at(node, switch_route(node, lid));
		bool active = exit && exit->number && port_state(exit) == PORT_ACTIVE;

		sweep->marks[node->index] = BROKEN;
		sweep->stack[depth++] = node;
		if (exit == target || (active && exit->peer == target))
			verdict = WORKING;
		node = active ? exit->peer->node : NULL;
	}
	if (node && node_is_switch(node))
		verdict = sweep->marks[node->index];
	while (depth)
		sweep->marks[sweep->stack[--depth]->index] = (uint8_t)verdict;
}

void sweep_repair_routes(struct sweep *sweep, uint16_t lid)
{
	struct node_set *nodes = sweep->nodes;

	memset(sweep->marks, UNTRIED, nodes->count);
	node_set_for_each(node, nodes)
		if (node_is_switch(node))
			follow(sweep, node, lid);
	/* Without memory a route stays broken, until the next sweep tries again. */
	node_set_for_each(node, nodes)
		if (sweep->marks[node->index] == BROKEN && node->ports[0].in_service)
			switch_set_route(node, lid,
					 sweep->sm->routes->route(sweep->sm->routes, node, lid));
}
