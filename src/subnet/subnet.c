#include "gsad/subnet/subnet.h"

#include <stdlib.h>

#include "build.h"
#include "forward.h"
#include "gsad/cc/cc.h"
#include "gsad/core/transaction.h"
#include "gsad/pma/pma.h"
#include "gsad/subnet/fault.h"
#include "gsad/vendor/mellanox.h"
#include "known_route.h"
#include "link_fault.h"
#include "replay.h"

/* MADs carried in one go. Services that keep answering each other must not hold the loop. */
#define OUTBOX_BUDGET 4096
/* All nodes share the port, so a few dead ones must not use up its window. */
#define TRANSACTION_WINDOW 1024

static void run_outbox_timer(struct timer *timer);

static void schedule_outbox(struct subnet *subnet)
{
	if (!timer_running(&subnet->outbox_timer))
		timer_start(subnet->port.core->timers, &subnet->outbox_timer, 0, run_outbox_timer);
}

static void run_outbox(struct subnet *subnet)
{
	if (subnet->running)
		return;
	subnet->running = true;
	for (unsigned int i = 0; i < OUTBOX_BUDGET && !list_empty(&subnet->outbox); i++) {
		struct mad *mad = list_first(&subnet->outbox, struct mad, link);

		list_remove(&mad->link);
		forward_depart(subnet, mad);
	}
	subnet->running = false;
	if (!list_empty(&subnet->outbox))
		schedule_outbox(subnet);
}

static void run_outbox_timer(struct timer *timer)
{
	run_outbox(container_of(timer, struct subnet, outbox_timer));
}

static void send_mad(struct port *port, struct mad *mad)
{
	struct subnet *subnet = container_of(port, struct subnet, port);

	list_append(&subnet->outbox, &mad->link);
	if (!subnet->running)
		schedule_outbox(subnet);
}

void subnet_inject(struct subnet *subnet, struct mad *mad)
{
	list_append(&subnet->outbox, &mad->link);
	run_outbox(subnet);
}

static void notify(struct node_set *nodes, struct node_port *port, enum port_event event)
{
	struct subnet *subnet = container_of(nodes, struct subnet, nodes);

	if (event == EVENT_LINK_DOWN && port->fault)
		link_fault_drain(port->fault);
	trap_event(&subnet->sma.traps, port, event);
	port_notify(&subnet->port, port, event);
}

/* A real manager would wait for ever for one that only answers SMInfo. */
static void dismiss_replayed_managers(struct node_set *nodes)
{
	node_set_for_each(node, nodes) {
		node_for_each_end_port(port, node) {
			if (port->replayed_sm.present)
				port_set_capability(port, CAP_IS_SM, false);
			port->replayed_sm = (struct replayed_sm){ 0 };
		}
	}
}

void subnet_hold_sm(struct subnet *subnet, struct node_port *port)
{
	if (subnet->nodes.configured)
		dismiss_replayed_managers(&subnet->nodes);
	if (!subnet->managers++ && subnet->sm)
		subnet->sm->step_aside(subnet->sm);
	port_set_capability(port, CAP_IS_SM, true);
}

void subnet_release_sm(struct subnet *subnet, struct node_port *port)
{
	port_set_capability(port, CAP_IS_SM, false);
	if (!--subnet->managers && subnet->sm)
		subnet->sm->take_over(subnet->sm);
}

static int replay(struct subnet *subnet, const struct fabric *fabric, bool cold)
{
	struct node_set *nodes = &subnet->nodes;
	struct error error;

	for (uint32_t i = fabric->node_count; i < nodes->count; i++)
		if (fault_apply(subnet, &(struct fault){ FAULT_MUTE, .node = nodes->all[i] },
				&error))
			return -ENOMEM;
	if (service_start(&subnet->mellanox, &subnet->port, &mellanox_class, NULL))
		return -ENOMEM;
	if (replay_devices(nodes, fabric))
		return -ENOMEM;
	return fabric->have & PART_LFT && !cold ? replay_configuration(nodes, fabric) : 0;
}

static int populate(struct subnet *subnet, const struct fabric *fabric, bool cold)
{
	struct node_set *nodes = &subnet->nodes;

	subnet->known_routes = calloc(KNOWN_ROUTES, sizeof(*subnet->known_routes));
	if (!subnet->known_routes || node_set_build(nodes, fabric) ||
	    sma_start(&subnet->sma, &subnet->port) ||
	    service_start(&subnet->pma, &subnet->port, &pma_class, NULL) ||
	    service_start(&subnet->cc, &subnet->port, &cc_class, NULL) ||
	    replay(subnet, fabric, cold))
		return -ENOMEM;
	subnet->origin = &nodes->all[fabric->origin]->ports[fabric->origin_port];
	nodes->notify = notify;
	return 0;
}

int subnet_create(struct subnet **created, struct core *core, const struct fabric *fabric,
		  const struct subnet_options *options, struct error *error)
{
	static const struct port_ops ops = { .send = send_mad };
	struct subnet *subnet = calloc(1, sizeof(*subnet));
	int err;

	if (!subnet)
		return error_no_memory(error);
	err = port_init(&subnet->port, &ops, core, "subnet", options->settings, error);
	if (err) {
		free(subnet);
		return err;
	}
	subnet->port.transactions.window = TRANSACTION_WINDOW;
	subnet->seed = options->seed;
	list_init(&subnet->outbox);
	list_init(&subnet->faults.standing);
	list_init(&subnet->faults.timed);
	list_init(&subnet->faults.restarts);

	if (populate(subnet, fabric, options->cold)) {
		subnet_destroy(subnet);
		return error_no_memory(error);
	}
	*created = subnet;
	return 0;
}

void subnet_destroy(struct subnet *subnet)
{
	struct mad *mad;

	if (!subnet)
		return;
	transactions_close(&subnet->port);
	sma_stop(&subnet->sma);
	faults_destroy(subnet);
	list_for_each_safe(mad, &subnet->outbox, link)
		mad_free(mad);
	timer_stop(subnet->port.core->timers, &subnet->outbox_timer);
	port_destroy(&subnet->port);
	node_set_free(&subnet->nodes);
	free(subnet->known_routes);
	free(subnet);
}
