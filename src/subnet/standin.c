#include "standin.h"

#include <stdlib.h>

#include "gsad/node/switch.h"
#include "gsad/sa/sa.h"
#include "plan.h"
#include "sweep.h"

/* Nodes visited in one turn of mending: a few milliseconds, so that clients are not kept waiting.
 */
#define MEND_BUDGET 100000

struct standin {
	struct subnet *subnet;
	struct sa *sa;
	struct service traps;
	struct port_listener listener;
	struct sweep sweep;
	struct timer timer;
	uint64_t sweeps;
	uint16_t next_to_mend; /* a LID; 0 between sweeps */
	bool sweeping;	       /* so the events are its own */
	bool stale;	       /* something has changed since the last sweep began */
};

static void run_timer(struct timer *timer);

static void schedule(struct standin *standin)
{
	if (!timer_running(&standin->timer))
		timer_start(standin->subnet->port.core->timers, &standin->timer, 0, run_timer);
}

static void note_service_changes(struct standin *standin)
{
	struct node_set *nodes = &standin->subnet->nodes;

	node_set_for_each(node, nodes) {
		node_for_each_end_port(port, node) {
			bool in_service = nodes->by_lid[port_lid(port)] == port;

			if (port->in_service == in_service)
				continue;
			port->in_service = in_service;
			sa_port_changed(standin->sa, port, in_service);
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

static void begin_sweep(struct standin *standin)
{
	struct node_set *nodes = &standin->subnet->nodes;

	standin->stale = false;
	standin->sweeping = true;
	sweep_discover(&standin->sweep);
	sweep_assign_lids(&standin->sweep);
	sweep_activate(&standin->sweep);
	plan_update(nodes->plan);
	note_service_changes(standin);
	standin->sweeping = false;
	/* Routes that nobody wrote are the plan's, and need no mending. */
	standin->next_to_mend = has_written_routes(nodes) ? 1 : nodes->top_lid + 1;
}

static void continue_sweep(struct standin *standin)
{
	struct node_set *nodes = &standin->subnet->nodes;

	for (uint32_t work = 0; standin->next_to_mend <= nodes->top_lid; standin->next_to_mend++) {
		if (work >= MEND_BUDGET) {
			schedule(standin);
			return;
		}
		if (nodes->by_lid[standin->next_to_mend]) {
			sweep_mend_routes(&standin->sweep, standin->next_to_mend);
			work += nodes->count;
		}
	}
	standin->next_to_mend = 0;
	standin->sweeps++;
	sa_swept(standin->sa);
	if (standin->stale)
		schedule(standin);
}

static void run_timer(struct timer *timer)
{
	struct standin *standin = container_of(timer, struct standin, timer);

	if (!standin->next_to_mend)
		begin_sweep(standin);
	continue_sweep(standin);
}

/* It hears of changes at first hand, since a trap may have no route left to come by. */
static void hear_event(struct port_listener *listener, struct node_port *local UNUSED,
		       enum port_event event)
{
	struct standin *standin = container_of(listener, struct standin, listener);

	if (standin->sweeping || !standin->subnet->nodes.manager)
		return;
	if (event == EVENT_LINK_DOWN || event == EVENT_LINK_UP || event == EVENT_LID_CHANGE ||
	    event == EVENT_SM_CHANGE) {
		standin->stale = true;
		schedule(standin);
	}
}

static enum mad_status serve_trap(const struct exchange *exchange)
{
	struct standin *standin = container_of(exchange->service, struct standin, traps);
	const struct umad_smp *trap = exchange->request->smp;
	struct umad_smp *repress = exchange->reply->smp;
	const struct node_port *sender = exchange->request->transit.source;

	if (mad_attribute(exchange->request) != UMAD_ATTR_NOTICE)
		return MAD_SILENT;
	sa_notice(standin->sa, trap->data);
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

static int start(struct standin *standin)
{
	struct subnet *subnet = standin->subnet;
	int err;

	subnet->nodes.manager = subnet->origin;
	show_is_sm(subnet->origin, true);
	begin_sweep(standin);
	err = service_start(&standin->traps, &subnet->port, &trap_class, subnet->origin);
	if (!err)
		err = sa_start(standin->sa);
	continue_sweep(standin);
	return err;
}

void standin_take_over(struct standin *standin)
{
	/* Without memory the SA stays silent, but the subnet is still managed. */
	start(standin);
	node_set_for_each(node, &standin->subnet->nodes)
		node_for_each_end_port(port, node)
			if (port->in_service)
				port_raise(port, EVENT_CLIENT_REREGISTER);
}

void standin_step_aside(struct standin *standin)
{
	struct subnet *subnet = standin->subnet;

	if (!subnet->nodes.manager)
		return;
	sa_stop(standin->sa);
	service_stop(&standin->traps);
	timer_stop(subnet->port.core->timers, &standin->timer);
	standin->sweeps = standin_next_sweep(standin);
	standin->next_to_mend = 0;
	standin->stale = false;
	show_is_sm(subnet->origin, false);
	subnet->nodes.manager = NULL;
}

uint64_t standin_next_sweep(const struct standin *standin)
{
	return standin->sweeps + (standin->next_to_mend != 0) + standin->stale;
}

uint64_t standin_last_sweep(const struct standin *standin)
{
	return standin->sweeps;
}

struct standin *standin_create(struct subnet *subnet, uint64_t sm_key)
{
	struct standin *standin = calloc(1, sizeof(*standin));
	struct node_set *nodes = &subnet->nodes;

	if (!standin)
		return NULL;
	standin->subnet = subnet;
	standin->listener.event = hear_event;
	list_append(&subnet->port.listeners, &standin->listener.link);
	standin->sweep.nodes = nodes;
	standin->sweep.marks = calloc(nodes->count, sizeof(*standin->sweep.marks));
	standin->sweep.stack = calloc(nodes->count, sizeof(*standin->sweep.stack));
	standin->sa = sa_create(&subnet->port, nodes, sm_key);
	nodes->plan = plan_create(nodes);
	if (!standin->sweep.marks || !standin->sweep.stack || !standin->sa || !nodes->plan ||
	    start(standin)) {
		standin_destroy(standin);
		return NULL;
	}
	return standin;
}

void standin_destroy(struct standin *standin)
{
	if (!standin)
		return;
	standin_step_aside(standin);
	sa_destroy(standin->sa);
	plan_destroy(standin->subnet->nodes.plan);
	list_remove(&standin->listener.link);
	free(standin->sweep.marks);
	free(standin->sweep.stack);
	free(standin);
}
