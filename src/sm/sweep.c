#include "sweep.h"

#include <stdlib.h>

#include "gsad/node/link.h"
#include "ports.h"
#include "routing.h"

/* Work is counted in ports looked at. One that comes or goes may have groups and subscribers. */
#define ANNOUNCEMENT_WORK 32

static void enqueue(struct node_queue *queue, const struct node *node)
{
	if (queue->has[node->index])
		return;
	queue->has[node->index] = true;
	queue->indices[queue->count++] = node->index;
}

void sweep_note(struct sweep *sweep, const struct node *node)
{
	enqueue(&sweep->changed, node);
}

static void visit_all(struct sweep *sweep)
{
	for (uint32_t i = 0; i < sweep->nodes->count; i++)
		sweep->visited.indices[i] = i;
	sweep->visited.count = sweep->nodes->count;
	memset(sweep->visited.has, true, sweep->nodes->count);
}

static bool switch_in_reach(const struct sweep *sweep, const struct node *node)
{
	return node_is_switch(node) && graph_switch_of(&sweep->graph, node)->reached;
}

static bool in_reach(const struct sweep *sweep, const struct node_port *port)
{
	const struct node_port *sm = sweep->sm->port;

	if (!port->number)
		return switch_in_reach(sweep, port->node);
	return link_is_up(port) &&
	       (port == sm || port->peer == sm || switch_in_reach(sweep, port->peer->node));
}

static uint32_t discover(struct sweep *sweep)
{
	const struct node_port *outlet = port_outlet(sweep->sm->port);
	uint16_t first =
		outlet && link_is_up(outlet) ? (uint16_t)outlet->node->switch_index : NO_SWITCH;
	struct graph *graph = &sweep->graph;

	lids_begin(&sweep->lids, sweep->kind >= SWEEP_TAKE_OVER);
	if (first == sweep->first_switch && graph->version == sweep->graph_version)
		return 0;
	graph_reach(graph, first);
	sweep->first_switch = first;
	sweep->graph_version = graph->version;
	for (uint32_t i = 0; i < graph->count; i++)
		if (graph->switches[i].reached != graph->nodes[i]->ports[0].in_service)
			enqueue(&sweep->visited, graph->nodes[i]);
	return graph->count;
}

/*
 * Out of reach, a port whose link is still Active keeps its routes for those beside it. So does
 * the SM's own, since a manager whose link is down can write to no switch.
 */
static void release_port(struct sweep *sweep, const struct node_port *port)
{
	struct lid_range known = lids_known(port);

	lids_release(&sweep->lids, port);
	if (lids_unchanged(port) && (port_state(port) == PORT_ACTIVE || port == sweep->sm->port))
		return;
	for (uint16_t lid = known.first; lid < known.end; lid++)
		if (!sweep->sm->by_lid[lid])
			routing_set_lid(sweep->sm->routes, lid, NULL);
}

static uint32_t release_lids(struct sweep *sweep, struct node *node)
{
	node_for_each_end_port(port, node)
		if (port->known_lid && (!lids_unchanged(port) || !in_reach(sweep, port)))
			release_port(sweep, port);
	if (sweep->visited.count == sweep->nodes->count || !node_is_switch(node) ||
	    switch_in_reach(sweep, node) == node->ports[0].in_service)
		return 1;
	node_for_each_physical_port(port, node)
		if (port->peer && port_is_end_port(port->peer))
			enqueue(&sweep->visited, port->peer->node);
	return node->port_count + 1U;
}

static uint32_t keep_lids(struct sweep *sweep, struct node *node)
{
	node_for_each_end_port(port, node)
		if (port->known_lid || port_info_lid(port->info))
			lids_keep(&sweep->lids, port, in_reach(sweep, port));
	return 1;
}

static uint32_t give_lids(struct sweep *sweep, struct node *node)
{
	node_for_each_end_port(port, node)
		if (!lids_held(&sweep->lids, port) && in_reach(sweep, port))
			lids_give(&sweep->lids, port);
	return 1;
}

/* All ports must learn a new SM LID, and all switches a higher top. */
static uint32_t spread_news(struct sweep *sweep)
{
	struct sm_view *sm = sweep->sm;

	port_open_to_all(sm->port);
	if (sweep->sm_lid != port_lid(sm->port))
		visit_all(sweep);
	for (uint32_t i = 0; sm->top_lid > sweep->linear_top && i < sweep->graph.count; i++)
		enqueue(&sweep->visited, sweep->graph.nodes[i]);
	sweep->sm_lid = port_lid(sm->port);
	sweep->linear_top = MAX(sweep->linear_top, sm->top_lid);
	return 0;
}

static void activate_end_port(struct sweep *sweep, struct node_port *port)
{
	struct lid_range known = lids_known(port);

	port_point_at_sm(port, sweep->sm->port);
	if (link_is_up(port))
		link_advance(port, PORT_ACTIVE);
	for (uint16_t lid = known.first; lid < known.end; lid++) {
		routing_set_lid(sweep->sm->routes, lid, port);
		repair_suspect_lid(&sweep->repair, lid);
	}
}

static void activate_switch(struct sweep *sweep, struct node *node)
{
	struct graph_port *ends = graph_switch_of(&sweep->graph, node)->ports;
	struct switch_state *sw = node->sw;

	node_for_each_physical_port(port, node) {
		if (link_is_up(port) && port_state(port) != PORT_ACTIVE)
			link_advance(port, PORT_ACTIVE);
		if (ends[port->number].went_down) {
			ends[port->number].went_down = false;
			repair_suspect_port(&sweep->repair, node, port->number);
		}
	}
	if (sw->lft && (!node->ports[0].in_service || !sw->routes))
		sweep->repair.returned[node->switch_index] = true;
	sw->routes = sweep->sm->routes;
	switch_info_set_linear_top(sw->info,
				   MAX(switch_info_linear_top(sw->info), sweep->linear_top));
	switch_info_set_port_state_change(sw->info, false);
}

static uint32_t activate(struct sweep *sweep, struct node *node)
{
	node_for_each_end_port(port, node)
		if (lids_held(&sweep->lids, port))
			activate_end_port(sweep, port);
	if (node_is_switch(node) && lids_held(&sweep->lids, &node->ports[0]))
		activate_switch(sweep, node);
	return node->port_count + 1U;
}

static uint32_t reroute(struct sweep *sweep)
{
	bool links_changed = routing_update(sweep->sm->routes);

	node_set_note_routes(sweep->nodes);
	sweep->repair.rerouted |= links_changed;
	if (sweep->kind != SWEEP_CHANGES)
		repair_suspect_all(&sweep->repair);
	/* Without memory the SA stays silent, but the subnet is still managed. */
	if (sweep->kind == SWEEP_TAKE_OVER)
		sa_start(sweep->sa);
	return links_changed ? sweep->graph.count : 0;
}

static uint32_t announce(struct sweep *sweep, struct node *node)
{
	uint32_t work = 1;

	node_for_each_end_port(port, node) {
		bool in_service = lids_held(&sweep->lids, port);
		bool changed = port->in_service != in_service;

		if (!changed && sweep->kind != SWEEP_TAKE_OVER)
			continue;
		port->in_service = in_service;
		if (changed)
			sa_port_changed(sweep->sa, port, in_service);
		/* It has left its groups, perhaps with no change that it could see. */
		if (in_service)
			port_raise(port, EVENT_CLIENT_REREGISTER);
		work += ANNOUNCEMENT_WORK;
	}
	return work;
}

/* A stage is done once, or for all visited nodes before the next. Each returns its work. */
static const struct stage {
	uint32_t (*once)(struct sweep *sweep);
	uint32_t (*visit)(struct sweep *sweep, struct node *node);
	bool writes;
} stages[] = {
	{ .once = discover },
	{ .visit = release_lids },
	{ .visit = keep_lids },
	{ .visit = give_lids, .writes = true },
	{ .once = spread_news, .writes = true },
	{ .visit = activate, .writes = true },
	{ .once = reroute, .writes = true },
	{ .visit = announce },
};

void sweep_begin(struct sweep *sweep, enum sweep_kind kind)
{
	struct node_queue done = sweep->visited;

	memset(done.has, false, sweep->nodes->count);
	done.count = 0;
	sweep->visited = sweep->changed;
	sweep->changed = done;
	sweep->kind = kind;
	sweep->stage = sweep->next = 0;
	if (kind != SWEEP_CHANGES)
		visit_all(sweep);
}

uint32_t sweep_continue(struct sweep *sweep, uint32_t budget)
{
	const struct node_queue *visited = &sweep->visited;
	uint32_t work = 0;

	for (; sweep->stage < ARRAY_SIZE(stages) && work < budget; sweep->stage++) {
		const struct stage *stage = &stages[sweep->stage];

		if (stage->writes && sweep->kind == SWEEP_ADOPT)
			continue;
		if (stage->once)
			work += stage->once(sweep);
		while (stage->visit && sweep->next < visited->count) {
			if (work >= budget)
				return work;
			work += stage->visit(sweep,
					     sweep->nodes->all[visited->indices[sweep->next++]]);
		}
		sweep->next = 0;
	}
	return work;
}

bool sweep_has_ended(const struct sweep *sweep)
{
	return sweep->stage == ARRAY_SIZE(stages);
}

static bool queue_init(struct node_queue *queue, uint32_t capacity)
{
	queue->indices = calloc(capacity, sizeof(*queue->indices));
	queue->has = calloc(capacity, sizeof(*queue->has));
	return queue->indices && queue->has;
}

static void queue_destroy(struct node_queue *queue)
{
	free(queue->indices);
	free(queue->has);
}

int sweep_init(struct sweep *sweep, struct node_set *nodes, struct sm_view *sm, struct sa *sa)
{
	sweep->nodes = nodes;
	sweep->sm = sweep->lids.sm = sm;
	sweep->sa = sa;
	sweep->first_switch = NO_SWITCH;
	if (!queue_init(&sweep->changed, nodes->count) ||
	    !queue_init(&sweep->visited, nodes->count) || graph_init(&sweep->graph, nodes) ||
	    repair_init(&sweep->repair, &sweep->graph, sm))
		return -ENOMEM;
	sm->switches = sweep->graph.nodes;
	sm->routes = routing_create(&sweep->graph);
	return sm->routes ? 0 : -ENOMEM;
}

void sweep_destroy(struct sweep *sweep)
{
	if (sweep->sm)
		routing_destroy(sweep->sm->routes);
	repair_destroy(&sweep->repair);
	graph_destroy(&sweep->graph);
	queue_destroy(&sweep->changed);
	queue_destroy(&sweep->visited);
}
