#include "gsad/health/monitor.h"

#include "errors.h"
#include "gsad/hw/port.h"
#include "gsad/node/node_set.h"
#include "gsad/node/tables.h"
#include "gsad/wire/pma.h"

/* Patient enough for a busy manager, and still quick enough for a node's health check. */
static const struct transaction_policy policy = {
	.attempts = 4,
	.timeout = 500 * MILLISECOND,
	.max_timeout = 2 * SECOND,
};

static void read_state(struct monitor *monitor)
{
	struct health *health = &monitor->health;
	const struct node_port *local = monitor->local;

	health->physical_state = port_info_physical_state(local->info);
	health->rate = monitor->link ? monitor->link->rate : port_rate(local);
	health->sm_lid = port_info_sm_lid(local->info);
	health_note_state(health, port_state(local), timers_now(monitor->timers));
}

static void hear_event(struct port_listener *listener, struct node_port *local,
		       enum port_event event)
{
	struct monitor *monitor = container_of(listener, struct monitor, listener);

	if (local != monitor->local)
		return;
	/* What was asked before is lost, and what was learnt is out of date. */
	if (event == EVENT_LINK_DOWN || event == EVENT_SM_CHANGE ||
	    event == EVENT_CLIENT_REREGISTER) {
		sa_cancel(&monitor->manager_check);
		monitor->health.manager_silent = false;
	}
	/* It may be Active again by now. */
	if (event == EVENT_LINK_DOWN)
		health_note_state(&monitor->health, PORT_DOWN, timers_now(monitor->timers));
	if (event != EVENT_LINK_DOWN || port_state(local) != PORT_ACTIVE)
		read_state(monitor);
	monitor->changed(monitor);
}

/* If only the manager has died, its kernel refuses the attribute. Any other answer is an SA's. */
static void manager_answered(struct sa_request *request, const struct sa_answer *answer)
{
	struct monitor *monitor = container_of(request, struct monitor, manager_check);

	monitor->health.manager_silent =
		answer->error == -ETIMEDOUT || answer->status == MAD_BAD_ATTRIBUTE;
	monitor->changed(monitor);
}

/* A port keeps its state and its SM LID when the manager dies, so only asking tells. */
static void check_manager(struct monitor *monitor, bool thorough)
{
	static const struct sa_query query = { .method = UMAD_METHOD_GET,
					       .attribute = UMAD_ATTR_CLASS_PORT_INFO };
	bool due = !monitor->polls_to_manager_check;

	monitor->polls_to_manager_check =
		(due ? POLLS_PER_MANAGER_CHECK : monitor->polls_to_manager_check) - 1;
	if ((!due && !thorough) || monitor->manager_check.client)
		return;
	if (sa_send(&monitor->sa, &monitor->manager_check, &query) == -ENETUNREACH)
		monitor->health.manager_silent = true;
}

static void counters_answered(struct transaction *query, int error, const struct mad *response)
{
	struct monitor *monitor = container_of(query, struct monitor, counter_query);

	if (error == -ECANCELED)
		return;
	if (!error && !header_status(response->header))
		errors_from_port_counters(&monitor->health, response->data + PMA_DATA_OFFSET,
					  timers_now(monitor->timers));
	monitor->changed(monitor);
}

/* For a gsad that is itself attached to a soft subnet, and so has no sysfs. */
static void query_counters(struct monitor *monitor)
{
	struct transaction *query = &monitor->counter_query;
	int pkey_index = port_find_partition(monitor->local, PKEY_DEFAULT);

	if (transaction_running(query))
		return;
	*query = (struct transaction){
		.local = monitor->local,
		.peer = { .lid = port_lid(monitor->local),
			  .pkey_index = (uint16_t)MAX(pkey_index, 0),
			  .qp = QP_GSI,
			  .qkey = UMAD_QKEY },
		.policy = policy,
		.done = counters_answered,
	};
	header_init(&query->header, UMAD_CLASS_PERF_MGMT, PMA_CLASS_VERSION, UMAD_METHOD_GET,
		    PMA_PORT_COUNTERS, 0);
	pma_select_set_port(query->request + PMA_DATA_OFFSET, monitor->local->number);
	transaction_start(monitor->port, query);
}

void monitor_poll(struct monitor *monitor, bool thorough)
{
	struct health *health = &monitor->health;
	struct hw_link *link = monitor->link;
	bool can_ask;

	if (!monitor->local)
		return;
	if (link)
		hw_link_poll(link);
	read_state(monitor);
	can_ask = monitor->port && health->state == PORT_ACTIVE;

	if (!link)
		errors_from_soft_port(health, monitor->local, timers_now(monitor->timers));
	else if (link->id.directory[0])
		errors_from_sysfs(health, &link->id, timers_now(monitor->timers));
	else if (can_ask)
		query_counters(monitor);
	/* A soft subnet carries no traffic that its user did not ask for. */
	if (can_ask && (link || thorough || health->manager_silent))
		check_manager(monitor, thorough);
}

bool monitor_is_busy(const struct monitor *monitor)
{
	return monitor->manager_check.client || transaction_running(&monitor->counter_query);
}

static void start(struct monitor *monitor, struct port *port, struct node_port *local,
		  struct list *listeners)
{
	monitor->local = local;
	monitor->port = port;
	monitor->listener.event = hear_event;
	list_append(listeners, &monitor->listener.link);
	if (port) {
		sa_client_init(&monitor->sa, port, local);
		monitor->sa.policy = policy;
		monitor->manager_check.done = manager_answered;
		/* Nodes that boot together then ask at different times, and none at once. */
		monitor->polls_to_manager_check =
			1 + (unsigned int)random_mix(local->guid) % POLLS_PER_MANAGER_CHECK;
	}
	monitor->health.gone = false;
	monitor->health.manager_silent = false;
	monitor_poll(monitor, false);
}

void monitor_start_hardware(struct monitor *monitor, struct hw_link *link)
{
	bool can_ask =
		link->id.link_layer == LINK_INFINIBAND && link->port && hw_port_has_gsi(link->port);

	monitor->link = link;
	start(monitor, can_ask ? link->port : NULL, link->local, &link->listeners);
}

void monitor_start_soft(struct monitor *monitor, struct port *port, struct node_port *local)
{
	start(monitor, port, local, &port->listeners);
}

void monitor_stop(struct monitor *monitor)
{
	if (!monitor->local)
		return;
	transaction_cancel(&monitor->counter_query);
	sa_client_close(&monitor->sa);
	list_remove(&monitor->listener.link);
	monitor->link = NULL;
	monitor->local = NULL;
	monitor->port = NULL;
}
