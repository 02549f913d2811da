/* When the ports are read, the manager asked, the log written and the state saved. */
#include "gsad/health/state.h"
#include "gsad/io/log.h"
#include "ports.h"

/* Late enough for a waiting client to have its answer before the disk is waited for. */
#define SAVE_DELAY (20 * MILLISECOND)
#define MIN_SAVE_INTERVAL SECOND
/* After a crash, the file says since when the counters have gone unread. */
#define MAX_SAVE_INTERVAL (COUNTER_WINDOW / 2)

static uint64_t now(const struct node_health *node)
{
	return timers_now(node->core->timers);
}

static void save(struct timer *timer)
{
	struct node_health *node = container_of(timer, struct node_health, save_timer);
	struct monitor *monitor;
	struct error error;
	int err = health_state_save(node, &error);

	if (err && !node->cannot_save)
		log_warning("%s; what health has learnt will not outlast gsad", error.text);
	node->cannot_save = err;
	node->saved_at = now(node);
	node->unsaved = false;
	list_for_each(monitor, &node->monitors, link)
		monitor->health.unsaved = false;
}

static void save_if_changed(struct node_health *node)
{
	uint64_t age = now(node) - node->saved_at;
	const struct monitor *monitor;

	for_each_judged(monitor, node) node->unsaved |= monitor->health.unsaved;
	if (*node->state_path && !timer_running(&node->save_timer) &&
	    (node->unsaved || (age >= MAX_SAVE_INTERVAL && !list_empty(&node->monitors))))
		timer_start(node->core->timers, &node->save_timer,
			    SAVE_DELAY + MIN_SAVE_INTERVAL - MIN(age, MIN_SAVE_INTERVAL), save);
}

static bool has_finding(const struct findings *findings, const struct finding *wanted)
{
	char key[FINDING_KEY_SIZE], other[FINDING_KEY_SIZE];

	finding_key(wanted, key);
	for (size_t i = 0; i < findings->count; i++)
		if (!strcmp(key, finding_key(findings->items[i], other)))
			return true;
	return false;
}

static bool has_finding_on(const struct findings *findings, const char *port)
{
	for (size_t i = 0; i < findings->count; i++)
		if (!strcmp(finding_port(findings->items[i]) ?: "", port))
			return true;
	return false;
}

/* A port that is there logs its own changes of state, and so does a node without any. */
static bool is_logged_elsewhere(const struct node_health *node, const struct finding *finding)
{
	const struct monitor *monitor;

	if (finding->check != health_check_names[HEALTH_STATE])
		return false;
	if (!finding_port(finding))
		return list_empty(&node->monitors);
	list_for_each(monitor, &node->monitors, link)
		if (!monitor->health.gone && !strcmp(monitor->health.name, finding_port(finding)))
			return true;
	return false;
}

static void log_changes(struct node_health *node)
{
	struct findings findings = { 0 };
	const struct monitor *monitor;

	node_health_judge(node, &findings);
	for (size_t i = 0; i < findings.count; i++) {
		const struct finding *finding = findings.items[i];
		const char *port = finding_port(finding);

		if (!has_finding(&node->logged, finding) && !is_logged_elsewhere(node, finding))
			log_warning("%s%s%s", port ?: "", port ? ": " : "", finding->text);
	}
	for_each_judged(monitor, node)
	{
		const char *port = monitor->health.name;

		if (has_finding_on(&node->logged, port) && !has_finding_on(&findings, port))
			log_notice("%s: healthy again", port);
	}
	findings_free(&node->logged);
	node->logged = findings;
}

void node_health_cancel(struct node_health *node, struct health_waiter *waiter)
{
	timer_stop(node->core->timers, &waiter->deadline);
	list_remove(&waiter->link);
}

static void stop_waiting(struct timer *timer)
{
	struct health_waiter *waiter = container_of(timer, struct health_waiter, deadline);

	list_remove(&waiter->link);
	waiter->ready(waiter);
}

static void review(struct timer *timer)
{
	struct node_health *node = container_of(timer, struct node_health, review_timer);
	bool reading = false, awaits_manager = false;
	struct health_waiter *waiter;
	struct monitor *monitor;

	list_for_each(monitor, &node->monitors, link) {
		reading |= monitor_is_reading(monitor);
		awaits_manager |= monitor_awaits_manager(monitor);
	}
	save_if_changed(node);
	if (reading)
		return;
	if (node->logs)
		log_changes(node);
	list_for_each_safe(waiter, &node->waiters, link) {
		if (waiter->asks_manager && awaits_manager)
			continue;
		node_health_cancel(node, waiter);
		waiter->ready(waiter);
	}
}

static void review_soon(struct node_health *node)
{
	timer_start(node->core->timers, &node->review_timer, 0, review);
}

void monitor_changed(struct monitor *monitor)
{
	review_soon(monitor->owner);
}

static void poll_ports(struct node_health *node, bool thorough)
{
	struct monitor *monitor;

	list_for_each(monitor, &node->monitors, link)
		monitor_poll(monitor, thorough);
	review_soon(node);
}

static void poll_due(struct timer *timer)
{
	struct node_health *node = container_of(timer, struct node_health, poll_timer);

	poll_ports(node, false);
	if (!list_empty(&node->monitors))
		timer_start(node->core->timers, timer, node->config->health.interval, poll_due);
}

/* A soft subnet carries no traffic that its user did not ask for. */
static bool ask_in_turn(struct node_health *node, size_t first)
{
	struct monitor *monitor;
	size_t place = 0;

	list_for_each(monitor, &node->monitors, link) {
		if (place++ < first || (node->is_soft && !monitor->health.manager_silent) ||
		    !monitor_ask_manager(monitor))
			continue;
		node->manager_turn = place;
		return true;
	}
	return false;
}

/* The ports take turns. Each pause has a random part, so that nodes do not fall into step. */
static void manager_due(struct timer *timer)
{
	struct node_health *node = container_of(timer, struct node_health, manager_timer);
	uint64_t interval = node->config->health.interval;
	uint64_t jitter = node->is_soft ? 0 : random_below(&node->core->random, interval);

	if (!ask_in_turn(node, node->manager_turn))
		ask_in_turn(node, 0);
	if (!list_empty(&node->monitors))
		timer_start(node->core->timers, timer, POLLS_PER_MANAGER_CHECK * interval + jitter,
			    manager_due);
}

/* Starts it, or brings it forward if the interval has become shorter. */
static bool needs_start(const struct node_health *node, const struct timer *timer, uint64_t period)
{
	return !timer_running(timer) || timer->due > now(node) + period;
}

void node_health_update(struct node_health *node)
{
	struct core *core = node->core;
	uint64_t interval = node->config->health.interval;
	uint64_t period = POLLS_PER_MANAGER_CHECK * interval;

	node_health_tidy(node);
	if (needs_start(node, &node->poll_timer, interval))
		timer_start(core->timers, &node->poll_timer, interval, poll_due);
	if (needs_start(node, &node->manager_timer, period + interval))
		timer_start(core->timers, &node->manager_timer,
			    node->is_soft ? period : random_below(&core->random, period),
			    manager_due);
	review_soon(node);
}

void node_health_refresh(struct node_health *node, struct health_waiter *waiter, uint64_t patience)
{
	struct monitor *monitor;

	list_append(&node->waiters, &waiter->link);
	timer_start(node->core->timers, &waiter->deadline, patience, stop_waiting);
	poll_ports(node, true);
	if (waiter->asks_manager)
		list_for_each(monitor, &node->monitors, link)
			monitor_ask_manager(monitor);
}

void node_health_start(struct node_health *node)
{
	list_init(&node->monitors);
	list_init(&node->waiters);
	if (*node->state_path)
		health_state_load(node);
	node->saved_at = now(node) - MIN_SAVE_INTERVAL;
}

void node_health_stop(struct node_health *node)
{
	struct timers *timers = node->core->timers;
	struct monitor *monitor;

	timer_stop(timers, &node->poll_timer);
	timer_stop(timers, &node->manager_timer);
	timer_stop(timers, &node->review_timer);
	timer_stop(timers, &node->save_timer);
	if (*node->state_path && (node->unsaved || !list_empty(&node->monitors)))
		save(&node->save_timer);
	list_for_each_safe(monitor, &node->monitors, link)
		monitor_destroy(monitor);
	findings_free(&node->logged);
}
