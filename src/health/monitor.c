#include "gsad/health/monitor.h"

#include "gsad/health/soft.h"
#include "gsad/hw/port.h"
#include "gsad/node/tables.h"
#include "sysfs_counters.h"

/* Patient with a busy manager, which would work on every copy of the query. */
static const struct transaction_policy manager_policy = {
	.attempts = 2,
	.timeout = 3 * SECOND,
};

static uint64_t now(const struct monitor *monitor)
{
	return timers_now(monitor->timers);
}

static bool has_sysfs(const struct monitor *monitor)
{
	return monitor->hw->id.directory[0];
}

/* Without sysfs only the Gb/s are known, and several rates have the same. */
static struct link_rate hardware_rate(const struct monitor *monitor)
{
	struct link_rate rate = monitor->hw->rate, own = monitor->probe.rate;

	return !has_sysfs(monitor) && link_rate_mbps(own) == link_rate_mbps(rate) ? own : rate;
}

static void read_state(struct monitor *monitor)
{
	struct health *health = &monitor->health;
	const struct node_port *local = monitor->local;
	const char *description = local->node->description;

	memcpy(monitor->description, *description ? description : monitor->probe.description,
	       sizeof(monitor->description));
	health->physical_state = port_info_physical_state(local->info);
	health->rate = monitor->hw ? hardware_rate(monitor) : port_rate(local);
	health->sm_lid = port_info_sm_lid(local->info);
	health_note_state(health, port_state(local), now(monitor));
}

static void survey_anew(struct monitor *monitor)
{
	if (!monitor->probe.port)
		return;
	probe_reset(&monitor->probe, true);
	probe_poll(&monitor->probe, false);
}

/*
 * A manager tells all nodes at once, and is then busy with their switches: the next poll will do.
 */
static void follow_event(struct probe *probe, enum port_event event)
{
	bool was_busy = probe_is_busy(probe);

	if (!probe->port || event == EVENT_PKEY_CHANGE || event == EVENT_GID_CHANGE)
		return;
	probe_reset(probe, event == EVENT_LINK_DOWN);
	if (was_busy || event == EVENT_ACTIVE)
		probe_poll(probe, false);
}

static void read_files(struct monitor *monitor)
{
	struct counts counts = { 0 };

	read_sysfs_counters(&monitor->files, &monitor->hw->id, &counts);
	health_note_counts(&monitor->health, END_OWN, &counts, now(monitor));
}

static void end_round(struct monitor *monitor)
{
	if (monitor->poll_again && !monitor_is_reading(monitor))
		monitor_poll(monitor, true);
	monitor->changed(monitor);
}

static void probe_done(struct probe *probe)
{
	struct monitor *monitor = container_of(probe, struct monitor, probe);

	read_state(monitor);
	end_round(monitor);
}

static void counters_answered(struct transaction *query, int error, const struct mad *response)
{
	struct monitor *monitor = container_of(query, struct monitor, counter_query);
	uint64_t downs = monitor->health.downs;
	struct counts counts = { 0 };

	if (error == -ECANCELED || error == -ENODEV)
		return;
	if (!error && !header_status(response->header)) {
		counts_take(&counts, (struct pma_abilities){ 0 }, response->data);
		health_note_counts(&monitor->health, END_OWN, &counts, now(monitor));
	} else if (has_sysfs(monitor)) {
		monitor->agent_failed = true;
		read_files(monitor);
	}
	/* With no event to say so, the cable may lead elsewhere now. */
	if (monitor->health.downs != downs)
		survey_anew(monitor);
	end_round(monitor);
}

/* One Get costs the firmware what one file does. But a limited member cannot talk to itself. */
static bool can_ask_own_agent(const struct monitor *monitor)
{
	if (!monitor->port || monitor->health.state != PORT_ACTIVE || monitor->agent_failed)
		return false;
	return !has_sysfs(monitor) || port_match_pkey(monitor->local, PKEY_BASE_MASK) >= 0;
}

static void read_counters(struct monitor *monitor)
{
	struct transaction *query = &monitor->counter_query;

	if (transaction_running(query))
		return;
	if (can_ask_own_agent(monitor)) {
		prepare_port_counters(query, monitor->local, port_lid(monitor->local),
				      monitor->number);
		query->done = counters_answered;
		transaction_start(monitor->port, query);
	} else if (has_sysfs(monitor) && monitor->health.was_up) {
		read_files(monitor);
	}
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
	if (event == EVENT_LINK_DOWN) {
		transaction_cancel(&monitor->counter_query);
		health_note_state(&monitor->health, PORT_DOWN, now(monitor));
	}
	if (event != EVENT_LINK_DOWN || port_state(local) != PORT_ACTIVE)
		read_state(monitor);
	if (monitor->hw && event == EVENT_ACTIVE) {
		monitor->agent_failed = false;
		monitor->files = (struct counter_files){ 0 };
		read_counters(monitor);
	}
	follow_event(&monitor->probe, event);
	monitor->changed(monitor);
}

void monitor_poll(struct monitor *monitor, bool thorough)
{
	uint32_t mbps = link_rate_mbps(monitor->health.rate);

	if (!monitor->local || monitor->role != HW_ROLE_FABRIC)
		return;
	monitor->poll_again = monitor_is_reading(monitor) && (thorough || monitor->poll_again);
	if (!monitor->hw) {
		read_state(monitor);
		read_soft_link(&monitor->health, monitor->local, now(monitor));
		return;
	}
	hw_link_poll(monitor->hw);
	read_state(monitor);
	read_counters(monitor);
	if (link_rate_mbps(monitor->health.rate) != mbps)
		survey_anew(monitor);
	else if (monitor->probe.port)
		probe_poll(&monitor->probe, thorough);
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
bool monitor_ask_manager(struct monitor *monitor)
{
	static const struct sa_query query = { .method = UMAD_METHOD_GET,
					       .attribute = UMAD_ATTR_CLASS_PORT_INFO };

	if (!monitor->port || monitor->health.state != PORT_ACTIVE)
		return false;
	if (!monitor_awaits_manager(monitor) &&
	    sa_send(&monitor->sa, &monitor->manager_check, &query) == -ENETUNREACH)
		monitor->health.manager_silent = true;
	return true;
}

void monitor_configure(struct monitor *monitor, const struct config_health *limits)
{
	bool did_read_switch = monitor->health.limits.read_switch;

	monitor->health.limits = *limits;
	if (limits->read_switch != did_read_switch)
		survey_anew(monitor);
}

void monitor_forget(struct monitor *monitor)
{
	health_forget(&monitor->health);
	if (monitor->probe.port)
		probe_reset(&monitor->probe, true);
	monitor_poll(monitor, true);
}

bool monitor_is_reading(const struct monitor *monitor)
{
	return transaction_running(&monitor->counter_query) || probe_is_busy(&monitor->probe);
}

bool monitor_awaits_manager(const struct monitor *monitor)
{
	return monitor->manager_check.client;
}

static void start(struct monitor *monitor, struct port *port, struct node_port *local,
		  struct list *listeners)
{
	monitor->node_guid = local->node->guid;
	monitor->number = local->number;
	monitor->local = local;
	monitor->port = port;
	monitor->listener.event = hear_event;
	list_append(listeners, &monitor->listener.link);
	if (port) {
		sa_client_init(&monitor->sa, port, local);
		monitor->sa.policy = manager_policy;
		monitor->manager_check.done = manager_answered;
	}
	monitor->health.gone = false;
	monitor->health.manager_silent = false;
	read_state(monitor);
	monitor_poll(monitor, false);
}

void monitor_start_hardware(struct monitor *monitor, struct hw_link *hw)
{
	bool can_ask = hw->id.link_layer == LINK_INFINIBAND && hw->id.role == HW_ROLE_FABRIC &&
		       hw->port && hw_port_has_gsi(hw->port);

	monitor->hw = hw;
	monitor->role = hw->id.role;
	monitor->health.link_layer = hw->id.link_layer;
	monitor->agent_failed = false;
	monitor->files = (struct counter_files){ 0 };
	monitor->probe =
		(struct probe){ .port = can_ask ? hw->port : NULL,
				.local = hw->local,
				.first_hop = *hw->id.smi.device ? hw->id.smi.number : hw->id.number,
				.health = &monitor->health,
				.done = probe_done };
	start(monitor, monitor->probe.port, hw->local, &hw->listeners);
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
	transaction_cancel(&monitor->probe.request);
	sa_client_close(&monitor->sa);
	list_remove(&monitor->listener.link);
	monitor->health.gone = true;
	monitor->hw = NULL;
	monitor->local = NULL;
	monitor->port = monitor->probe.port = NULL;
}
