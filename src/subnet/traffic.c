/* Keeps the flows, and has their rates worked out after each change. */
#include "gsad/subnet/traffic.h"

#include "gsad/node/counters.h"
#include "sharing.h"

#define RETRY_WITHOUT_MEMORY SECOND

static void drop_sharing(struct traffic *traffic)
{
	sharing_destroy(traffic->sharing);
	traffic->sharing = NULL;
}

/* A change of routes waits for the work in hand, or a flapping link would never let it end. */
static void work(struct timer *timer)
{
	struct traffic *traffic = container_of(timer, struct traffic, timer);
	int status;

	if (!traffic->sharing) {
		traffic->sharing = sharing_create(traffic->nodes, &traffic->flows);
		traffic->changes_taken = traffic->changes;
	}
	status = traffic->sharing ? sharing_continue(traffic->sharing, timers_now(traffic->timers))
				  : -ENOMEM;
	if (status != SHARING_GOES_ON)
		drop_sharing(traffic);
	if (!status)
		traffic->changes_shown = traffic->changes_taken;
	if (traffic->changes_shown != traffic->changes)
		timer_start(traffic->timers, timer, status < 0 ? RETRY_WITHOUT_MEMORY : 0, work);
}

static void note_change(struct traffic *traffic)
{
	traffic->changes++;
	if (!timer_running(&traffic->timer))
		timer_start(traffic->timers, &traffic->timer, 0, work);
}

static void note_routes(struct route_listener *listener)
{
	struct traffic *traffic = container_of(listener, struct traffic, route_listener);

	if (traffic->flow_count)
		note_change(traffic);
}

static void note_event(struct port_listener *listener, struct node_port *port,
		       enum port_event event)
{
	struct traffic *traffic = container_of(listener, struct traffic, port_listener);

	if (event == EVENT_LINK_DOWN && port->node->loads)
		counters_stop_load(port, timers_now(traffic->timers));
	if (event == EVENT_LINK_DOWN || event == EVENT_ACTIVE || event == EVENT_LID_CHANGE)
		note_routes(&traffic->route_listener);
}

void traffic_stop(struct flow *flow)
{
	struct traffic *traffic = flow->traffic;

	drop_sharing(traffic);
	note_change(traffic);
	traffic->flow_count--;
	traffic->member_count -= flow->count;
	timer_stop(traffic->timers, &flow->end);
	list_remove(&flow->link);
	flow_free(flow);
}

static void expire(struct timer *timer)
{
	traffic_stop(container_of(timer, struct flow, end));
}

int traffic_add(struct traffic *traffic, struct flow *flow, uint64_t duration, struct error *error)
{
	if (traffic->flow_count == TRAFFIC_MAX_FLOWS ||
	    traffic->member_count + flow->count > TRAFFIC_MAX_MEMBERS) {
		flow_free(flow);
		return error_set(error, E2BIG,
				 "the limit is %d flows, with %d ports among them; "
				 "end some with `gsactl traffic stop`",
				 TRAFFIC_MAX_FLOWS, TRAFFIC_MAX_MEMBERS);
	}
	drop_sharing(traffic);
	note_change(traffic);
	traffic->flow_count++;
	traffic->member_count += flow->count;
	flow->traffic = traffic;
	flow->id = ++traffic->last_id;
	list_append(&traffic->flows, &flow->link);
	if (duration)
		timer_start(traffic->timers, &flow->end, duration, expire);
	return 0;
}

void traffic_init(struct traffic *traffic, struct subnet *subnet)
{
	*traffic = (struct traffic){
		.nodes = &subnet->nodes,
		.timers = subnet->port.core->timers,
		.port_listener.event = note_event,
		.route_listener.changed = note_routes,
	};
	list_append(&subnet->port.listeners, &traffic->port_listener.link);
	subnet->nodes.route_listener = &traffic->route_listener;
	list_init(&traffic->flows);
}

void traffic_destroy(struct traffic *traffic)
{
	struct flow *flow;

	list_for_each_safe(flow, &traffic->flows, link)
		traffic_stop(flow);
	drop_sharing(traffic);
	timer_stop(traffic->timers, &traffic->timer);
	list_remove(&traffic->port_listener.link);
	traffic->nodes->route_listener = NULL;
}
