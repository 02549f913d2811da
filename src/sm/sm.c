#include "gsad/sm/sm.h"

#include <stdlib.h>

#include "gsad/node/switch.h"
#include "gsad/sa/sa.h"
#include "routing.h"
#include "sweep.h"

/* Nodes visited in one turn of repair: a few milliseconds, so that clients are not kept waiting.
 */
#define REPAIR_BUDGET 100000

struct sm {
	struct subnet *subnet;
	struct subnet_sm hooks;
	struct sa *sa;
	struct service traps;
	struct port_listener listener;
	struct sweep sweep;
	struct timer timer;
	uint64_t sweeps;
	uint16_t next_to_repair; /* a LID; 0 between sweeps */
	bool sweeping;		 /* so the events are its own */
	bool stale;		 /* something has changed since the last sweep began */
	struct sm_view view;
};

static void run_timer(struct timer *timer);

static void schedule(struct sm *sm)
{
	if (!timer_running(&sm->timer))
		timer_start(sm->subnet->port.core->timers, &sm->timer, 0, run_timer);
}

static void note_service_changes(struct sm *sm)
{
	struct node_set *nodes = &sm->subnet->nodes;

	node_set_for_each(node, nodes) {
		node_for_each_end_port(port, node) {
			bool in_service = sm->view.by_lid[port_lid(port)] == port;

			if (port->in_service == in_service)
				continue;
			port->in_service = in_service;
			sa_port_changed(sm->sa, port, in_service);
			/* It has left its groups, perhaps with no change that it could see. */
			if (in_service)
				port_raise(port, EVENT_CLIENT_REREGISTER);
		}
	}
}

static bool has_written_routes(const struct node_set *nodes)
{
	node_set_for_each(node, nodes)
		if (node->sw && node->sw->lft)
			return true;
	return false;
}

static void begin_sweep(struct sm *sm)
{
	struct node_set *nodes = &sm->subnet->nodes;

	sm->stale = false;
	sm->sweeping = true;
	sweep_discover(&sm->sweep);
	sweep_assign_lids(&sm->sweep);
	sweep_activate(&sm->sweep);
	routing_update(sm->view.routes);
	note_service_changes(sm);
	sm->sweeping = false;
	/* Routes that nobody wrote are the SM's own, and need no repair. */
	sm->next_to_repair = has_written_routes(nodes) ? 1 : sm->view.top_lid + 1;
}

static void continue_sweep(struct sm *sm)
{
	struct node_set *nodes = &sm->subnet->nodes;

	for (uint32_t work = 0; sm->next_to_repair <= sm->view.top_lid; sm->next_to_repair++) {
		if (work >= REPAIR_BUDGET) {
			schedule(sm);
			return;
		}
		if (sm->view.by_lid[sm->next_to_repair]) {
			sweep_repair_routes(&sm->sweep, sm->next_to_repair);
			work += nodes->count;
		}
	}
	sm->next_to_repair = 0;
	sm->sweeps++;
	sa_swept(sm->sa);
	if (sm->stale)
		schedule(sm);
}

static void run_timer(struct timer *timer)
{
	struct sm *sm = container_of(timer, struct sm, timer);

	if (!sm->next_to_repair)
		begin_sweep(sm);
	continue_sweep(sm);
}

/* It hears of changes at first hand, since a trap may have no route left to come by. */
static void hear_event(struct port_listener *listener, struct node_port *local UNUSED,
		       enum port_event event)
{
	struct sm *sm = container_of(listener, struct sm, listener);

	if (sm->sweeping || !sm->view.port)
		return;
	if (event == EVENT_LINK_DOWN || event == EVENT_LINK_UP || event == EVENT_LID_CHANGE ||
	    event == EVENT_SM_CHANGE) {
		sm->stale = true;
		schedule(sm);
	}
}

static enum mad_status serve_trap(const struct exchange *exchange)
{
	struct sm *sm = container_of(exchange->service, struct sm, traps);
	const struct umad_smp *trap = exchange->request->smp;
	struct umad_smp *repress = exchange->reply->smp;
	const struct node_port *sender = exchange->request->transit.source;

	if (mad_attribute(exchange->request) != UMAD_ATTR_NOTICE)
		return MAD_SILENT;
	sa_notice(sm->sa, trap->data);
	repress->method = UMAD_METHOD_TRAP_REPRESS;
	repress->mkey = htobe64(port_info_m_key(sender->info));
	memcpy(repress->data, trap->data, sizeof(repress->data));
	return MAD_OK;
}

static const struct mad_class trap_class = {
	.name = "traps",
	.id = UMAD_CLASS_SUBN_LID_ROUTED,
	.version = SMP_CLASS_VERSION,
	.methods = BIT(UMAD_METHOD_TRAP),
	.serve = serve_trap,
};

/* With no trap 144: there is no other manager to tell when it comes, and none yet when it goes. */
static void show_is_sm(struct node_port *port, bool is_sm)
{
	uint32_t others = port_info_capabilities(port->info) & ~CAP_IS_SM;

	port_info_set_capabilities(port->info, others | (is_sm ? CAP_IS_SM : 0));
}

static int start(struct sm *sm)
{
	struct subnet *subnet = sm->subnet;
	int err;

	sm->view.port = subnet->origin;
	show_is_sm(subnet->origin, true);
	begin_sweep(sm);
	err = service_start(&sm->traps, &subnet->port, &trap_class, subnet->origin);
	if (!err)
		err = sa_start(sm->sa);
	continue_sweep(sm);
	return err;
}

static void take_over(struct subnet_sm *hooks)
{
	struct sm *sm = container_of(hooks, struct sm, hooks);

	/* Without memory the SA stays silent, but the subnet is still managed. */
	start(sm);
	node_set_for_each(node, &sm->subnet->nodes)
		node_for_each_end_port(port, node)
			if (port->in_service)
				port_raise(port, EVENT_CLIENT_REREGISTER);
}

static void step_aside(struct subnet_sm *hooks)
{
	struct sm *sm = container_of(hooks, struct sm, hooks);
	struct subnet *subnet = sm->subnet;

	if (!sm->view.port)
		return;
	sa_stop(sm->sa);
	service_stop(&sm->traps);
	timer_stop(subnet->port.core->timers, &sm->timer);
	sm->sweeps = sm_next_sweep(sm);
	sm->next_to_repair = 0;
	sm->stale = false;
	show_is_sm(subnet->origin, false);
	sm->view.port = NULL;
}

const struct sm_view *sm_view(const struct sm *sm)
{
	return &sm->view;
}

uint64_t sm_next_sweep(const struct sm *sm)
{
	return sm->sweeps + (sm->next_to_repair != 0) + sm->stale;
}

uint64_t sm_last_sweep(const struct sm *sm)
{
	return sm->sweeps;
}

/* Nobody listens yet, and an event for each port would only slow the start. */
static int start_quietly(struct sm *sm)
{
	struct node_set *nodes = &sm->subnet->nodes;
	__auto_type notify = nodes->notify;
	int err;

	nodes->notify = NULL;
	err = start(sm);
	nodes->notify = notify;
	return err;
}

struct sm *sm_create(struct subnet *subnet, uint64_t key)
{
	struct sm *sm = calloc(1, sizeof(*sm));
	struct node_set *nodes = &subnet->nodes;

	if (!sm)
		return NULL;
	sm->subnet = subnet;
	sm->hooks = (struct subnet_sm){ step_aside, take_over };
	subnet->sm = &sm->hooks;
	subnet->sma.sm = &sm->view;
	sm->listener.event = hear_event;
	list_append(&subnet->port.listeners, &sm->listener.link);
	sm->sweep.nodes = nodes;
	sm->sweep.sm = &sm->view;
	sm->sweep.marks = calloc(nodes->count, sizeof(*sm->sweep.marks));
	sm->sweep.stack = calloc(nodes->count, sizeof(*sm->sweep.stack));
	sm->sa = sa_create(&subnet->port, nodes, &sm->view, key);
	sm->view.routes = routing_create(nodes, &sm->view);
	if (!sm->sweep.marks || !sm->sweep.stack || !sm->sa || !sm->view.routes ||
	    start_quietly(sm)) {
		sm_destroy(sm);
		return NULL;
	}
	return sm;
}

void sm_destroy(struct sm *sm)
{
	if (!sm)
		return;
	step_aside(&sm->hooks);
	sm->subnet->sm = NULL;
	sm->subnet->sma.sm = NULL;
	sa_destroy(sm->sa);
	routing_destroy(sm->view.routes);
	list_remove(&sm->listener.link);
	free(sm->sweep.marks);
	free(sm->sweep.stack);
	free(sm);
}
