/*
 * A change is dealt with in two passes: a sweep, and then the follow-up, which repairs written
 * routes and multicast trees. That may take long, so a later change's sweep does not wait for it.
 */
#include "gsad/sm/sm.h"

#include <stdlib.h>

#include "sweep.h"

/* Ports looked at in one turn of the loop: about what serving one client's batch of MADs takes. */
#define TURN_WORK 4096

struct sm {
	struct subnet *subnet;
	struct subnet_sm hooks;
	struct node_port *home; /* its port, whenever it is in charge */
	struct sa *sa;
	struct service traps;
	struct port_listener listener;
	struct timer timer;
	bool writing; /* so the events are its own */
	bool adopted; /* it has not yet looked for anything to repair */
	uint64_t work;

	bool stale; /* something has changed since the last sweep began */
	enum sweep_kind next_kind;
	/* Sweeps by number: the last that began, that ended, whose follow-up began, and ended. */
	uint64_t begun, swept, following, done;
	uint32_t next_group;

	struct sweep sweep;
	struct sm_view view;
};

static void run_timer(struct timer *timer);

static void schedule(struct sm *sm)
{
	if (!timer_running(&sm->timer))
		timer_start(sm->subnet->port.core->timers, &sm->timer, 0, run_timer);
}

/* With no trap 144: there is no other manager to tell when it comes, and none yet when it goes. */
static void show_is_sm(struct node_port *port, bool is_sm)
{
	uint32_t others = port_info_capabilities(port->info) & ~CAP_IS_SM;

	port_info_set_capabilities(port->info, others | (is_sm ? CAP_IS_SM : 0));
}

static void ask_for_sweep(struct sm *sm, enum sweep_kind kind)
{
	if (sm->adopted) {
		sm->adopted = false;
		sm->next_kind = SWEEP_ALL;
		show_is_sm(sm->home, true);
	}
	sm->next_kind = MAX(sm->next_kind, kind);
	sm->stale = true;
	schedule(sm);
}

static uint32_t sweep(struct sm *sm, uint32_t budget)
{
	uint32_t work;

	if (sm->swept == sm->begun) {
		sweep_begin(&sm->sweep, sm->next_kind);
		sm->next_kind = SWEEP_CHANGES;
		sm->stale = false;
		sm->begun++;
	}
	node_set_forget_routes(&sm->subnet->nodes);
	sm->writing = true;
	work = sweep_continue(&sm->sweep, budget);
	sm->writing = false;
	if (sweep_has_ended(&sm->sweep))
		sm->swept = sm->begun;
	return work;
}

static uint32_t follow_up(struct sm *sm)
{
	uint32_t work = 0, step = 1;

	if (sm->following == sm->done) {
		sm->following = sm->swept;
		sm->next_group = 0;
		repair_begin(&sm->sweep.repair);
	}
	node_set_forget_routes(&sm->subnet->nodes);
	for (; step && work < TURN_WORK; work += step)
		step = repair_step(&sm->sweep.repair) ?: sa_update_group(sm->sa, &sm->next_group);
	if (!step)
		sm->done = sm->following;
	return work;
}

static void take_turn(struct sm *sm)
{
	if (sm->stale || sm->swept < sm->begun)
		sm->work += sweep(sm, TURN_WORK);
	if (sm->swept == sm->begun && sm->done < sm->swept)
		sm->work += follow_up(sm);
	if (sm->done < sm_next_sweep(sm))
		schedule(sm);
}

static void run_timer(struct timer *timer)
{
	take_turn(container_of(timer, struct sm, timer));
}

/* It hears of changes at first hand, since a trap may have no route left to come by. */
static void hear_event(struct port_listener *listener, struct node_port *local,
		       enum port_event event)
{
	struct sm *sm = container_of(listener, struct sm, listener);
	bool trained = event == EVENT_LINK_DOWN || event == EVENT_LINK_UP;

	if (trained || event == EVENT_ACTIVE)
		graph_follow(&sm->sweep.graph, local, event);
	if (sm->writing || !sm->view.port)
		return;
	if (event == EVENT_LINK_DOWN && !port_is_end_port(local))
		sa_link_down(sm->sa, local);
	if (trained || event == EVENT_LID_CHANGE || event == EVENT_SM_CHANGE) {
		sweep_note(&sm->sweep, local->node);
		ask_for_sweep(sm, SWEEP_CHANGES);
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

static int serve_traps(struct sm *sm)
{
	return service_start(&sm->traps, &sm->subnet->port, &trap_class, sm->view.port);
}

static void take_over(struct subnet_sm *hooks)
{
	struct sm *sm = container_of(hooks, struct sm, hooks);

	sm->view.port = sm->home;
	show_is_sm(sm->home, true);
	serve_traps(sm);
	ask_for_sweep(sm, SWEEP_TAKE_OVER);
	take_turn(sm);
}

static void step_aside(struct subnet_sm *hooks)
{
	struct sm *sm = container_of(hooks, struct sm, hooks);

	if (!sm->view.port)
		return;
	sa_stop(sm->sa);
	service_stop(&sm->traps);
	timer_stop(sm->subnet->port.core->timers, &sm->timer);
	sm->begun = sm->swept = sm->following = sm->done = sm_next_sweep(sm);
	sm->stale = false;
	show_is_sm(sm->view.port, false);
	sm->view.port = NULL;
}

static bool is_sweeping(struct subnet_sm *hooks)
{
	const struct sm *sm = container_of(hooks, struct sm, hooks);

	return sm->swept < sm_next_sweep(sm);
}

bool sm_sweep_all(struct sm *sm)
{
	if (sm->view.port)
		ask_for_sweep(sm, SWEEP_ALL);
	return sm->view.port;
}

const struct sm_view *sm_view(const struct sm *sm)
{
	return &sm->view;
}

uint64_t sm_next_sweep(const struct sm *sm)
{
	return sm->begun + sm->stale;
}

uint64_t sm_last_sweep(const struct sm *sm)
{
	return sm->done;
}

uint64_t sm_work(const struct sm *sm)
{
	return sm->work;
}

/* Where the default node looks for its SM. */
static struct node_port *find_adopted_port(struct subnet *subnet)
{
	uint16_t lid = port_info_sm_lid(subnet->origin->info);

	node_set_for_each(node, &subnet->nodes)
		node_for_each_end_port(port, node)
			if (port_owns_lid(port, lid) &&
			    port_info_capabilities(port->info) & CAP_IS_SM)
				return port;
	return subnet->origin;
}

static int start(struct sm *sm)
{
	struct node_set *nodes = &sm->subnet->nodes;
	__auto_type notify = nodes->notify;

	sm->adopted = nodes->configured;
	sm->home = sm->view.port = sm->adopted ? find_adopted_port(sm->subnet) : sm->subnet->origin;
	if (!sm->adopted)
		show_is_sm(sm->home, true);
	sm->next_kind = sm->adopted ? SWEEP_ADOPT : SWEEP_ALL;
	/* Nobody listens yet, and an event for each port would only slow the start. */
	nodes->notify = NULL;
	sweep(sm, UINT32_MAX);
	nodes->notify = notify;
	sm->following = sm->done = sm->swept;
	return serve_traps(sm) ?: sa_start(sm->sa);
}

struct sm *sm_create(struct subnet *subnet, uint64_t key)
{
	struct sm *sm = calloc(1, sizeof(*sm));

	if (!sm)
		return NULL;
	sm->subnet = subnet;
	sm->hooks = (struct subnet_sm){ step_aside, take_over, is_sweeping };
	subnet->sm = &sm->hooks;
	subnet->sma.sm = &sm->view;
	sm->listener.event = hear_event;
	list_append(&subnet->port.listeners, &sm->listener.link);
	sm->sa = sa_create(&subnet->port, &subnet->nodes, &sm->view, key);
	if (!sm->sa || sweep_init(&sm->sweep, &subnet->nodes, &sm->view, sm->sa) || start(sm)) {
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
	list_remove(&sm->listener.link);
	sa_destroy(sm->sa);
	sweep_destroy(&sm->sweep);
	free(sm);
}
