/* Link health: the poll, the log and `gsactl health`. On a soft subnet, of the default node. */
#include "health.h"

#include <stdlib.h>

#include "gsad/hw/link.h"
#include "gsad/io/log.h"
#include "gsad/subnet/subnet.h"
#include "nodes.h"
#include "parts.h"

struct watcher {
	struct daemon *daemon;
	struct list watches;
	struct list inquiries;
	struct timer poll_timer;
	struct timer review_timer;
};

/* A `gsactl health` that waits for the fabric's answers. */
struct inquiry {
	struct list link;
	struct call *call;
};

static uint64_t now(const struct watcher *watcher)
{
	return timers_now(&watcher->daemon->loop.timers);
}

static json_t *finding_json(const char *port, const struct health_finding *finding)
{
	const struct json_member members[] = {
		{ "port", port ? json_text(port, PORT_NAME_SIZE) : json_null() },
		{ "check", json_string(health_check_name(finding->check)) },
		{ "counter", finding->counter ? json_string(finding->counter) : NULL },
		{ "text", json_string(finding->text) },
	};

	return json_from(members);
}

static json_t *watch_json(const struct watch *watch, size_t findings)
{
	const struct health *health = &watch->monitor.health;
	bool has_rate = !health->gone && health->state > PORT_DOWN && health->rate.width;
	json_t *errors = json_object(), *saturated = json_array();
	const struct json_member members[] = {
		{ "port", json_text(watch->name, sizeof(watch->name)) },
		{ "link_layer", json_string(link_layer_name(watch->id.link_layer)) },
		{ "healthy", json_boolean(!findings) },
		{ "state", json_string(health->gone ? "Gone" : port_state_name(health->state)) },
		{ "rate", has_rate ? json_link_rate(health->rate) : json_null() },
		{ "downs", json_count(health->downs) },
		{ "errors", errors },
		{ "saturated", saturated },
	};

	for (size_t i = 0; i < health->counter_count; i++) {
		const struct health_counter *counter = &health->counters[i];

		json_object_set_new(errors, counter->name, json_count(counter->total));
		if (counter->saturated)
			json_array_append_new(saturated, json_string(counter->name));
	}
	return json_from(members);
}

static json_t *report_json(const struct watcher *watcher)
{
	static const struct health_finding no_port = { CHECK_STATE,
						       .text = "there is no RDMA port" };
	json_t *ports = json_array(), *all = json_array();
	struct health_finding findings[HEALTH_MAX_FINDINGS];
	bool healthy = !list_empty(&watcher->watches);
	const struct watch *watch;

	if (!healthy)
		json_array_append_new(all, finding_json(NULL, &no_port));
	list_for_each(watch, &watcher->watches, link) {
		size_t count = health_judge(&watch->monitor.health, now(watcher), findings);

		healthy &= !count;
		for (size_t i = 0; i < count; i++)
			json_array_append_new(all, finding_json(watch->name, &findings[i]));
		json_array_append_new(ports, watch_json(watch, count));
	}
	return json_pack("{s:b, s:s, s:o, s:o}", "healthy", healthy, "mode",
			 watcher->daemon->subnet ? "soft" : "hardware", "findings", all, "ports",
			 ports);
}

/* The ports log their own changes of state, and on a soft subnet faults are no news. */
static void log_changes(struct watch *watch)
{
	struct health_finding findings[HEALTH_MAX_FINDINGS];
	size_t count = health_judge(&watch->monitor.health, now(watch->watcher), findings);
	uint64_t present = 0;

	if (!watch->monitor.link)
		return;
	for (size_t i = 0; i < count; i++) {
		if (findings[i].check == CHECK_STATE)
			continue;
		present |= BIT(findings[i].id);
		if (!(watch->logged & BIT(findings[i].id)))
			log_warning("%s: %s", watch->name, findings[i].text);
	}
	if (watch->logged && !count)
		log_notice("%s: healthy again", watch->name);
	watch->logged =
		watch->monitor.health.state == PORT_ACTIVE ? present : watch->logged | present;
}

static void review(struct timer *timer)
{
	struct watcher *watcher = container_of(timer, struct watcher, review_timer);
	struct inquiry *inquiry;
	struct watch *watch;
	bool busy = false;

	list_for_each(watch, &watcher->watches, link) {
		log_changes(watch);
		busy |= monitor_is_busy(&watch->monitor);
	}
	if (busy)
		return;
	list_for_each_safe(inquiry, &watcher->inquiries, link) {
		struct call *call = inquiry->call;

		call->result = report_json(watcher);
		call_finish(call, call->result ? 0 : error_no_memory(&call->error));
	}
}

static void review_soon(struct watcher *watcher)
{
	timer_start(&watcher->daemon->loop.timers, &watcher->review_timer, 0, review);
}

static void watch_changed(struct monitor *monitor)
{
	review_soon(container_of(monitor, struct watch, monitor)->watcher);
}

static void poll_due(struct timer *timer);

static void schedule_poll(struct watcher *watcher)
{
	struct daemon *daemon = watcher->daemon;

	if (!list_empty(&watcher->watches))
		timer_start(&daemon->loop.timers, &watcher->poll_timer,
			    daemon->config.health.interval, poll_due);
}

static void poll_all(struct watcher *watcher, bool thorough)
{
	struct watch *watch;

	list_for_each(watch, &watcher->watches, link)
		monitor_poll(&watch->monitor, thorough);
	review(&watcher->review_timer);
	schedule_poll(watcher);
}

/* New questions would keep an inquiry waiting, for ever if the polls came fast enough. */
static void poll_due(struct timer *timer)
{
	struct watcher *watcher = container_of(timer, struct watcher, poll_timer);

	if (list_empty(&watcher->inquiries))
		poll_all(watcher, false);
	else
		schedule_poll(watcher);
}

static void close_inquiry(struct call *call)
{
	struct inquiry *inquiry = call->context;

	list_remove(&inquiry->link);
	free(inquiry);
}

static int run_health(void *state, struct call *call)
{
	struct inquiry *inquiry = malloc(sizeof(*inquiry));
	struct watcher *watcher = state;

	if (!inquiry)
		return error_no_memory(&call->error);
	if (list_empty(&watcher->inquiries))
		poll_all(watcher, true);
	inquiry->call = call;
	list_append(&watcher->inquiries, &inquiry->link);
	call->context = inquiry;
	call->closed = close_inquiry;
	review_soon(watcher);
	return CALL_OPEN;
}

static void apply_settings(struct watch *watch, const struct config_health *config)
{
	watch->monitor.health.limits = (struct health_limits){
		.expected_mbps = config->expected_mbps,
		.flap_count = config->flap_count,
		.flap_window = config->flap_window,
		.error_threshold = config->error_threshold,
		.error_window = config->error_window,
	};
}

static struct watch *create_watch(struct watcher *watcher)
{
	struct watch *watch = calloc(1, sizeof(*watch));

	if (!watch)
		return NULL;
	watch->watcher = watcher;
	watch->monitor.timers = &watcher->daemon->loop.timers;
	watch->monitor.changed = watch_changed;
	list_append(&watcher->watches, &watch->link);
	if (!timer_running(&watcher->poll_timer))
		schedule_poll(watcher);
	return watch;
}

static void destroy_watch(struct watch *watch)
{
	monitor_stop(&watch->monitor);
	list_remove(&watch->link);
	free(watch);
}

/* It may have another name by now: udev renames devices. */
static bool has_come_back(const struct watch *watch, const struct hw_link *link)
{
	return watch->monitor.health.gone && watch->id.number == link->id.number &&
	       (!strcmp(watch->name, link->name) ||
		(watch->node_guid && watch->node_guid == link->local->node->guid));
}

static struct watch *watch_hardware(struct watcher *watcher, const struct daemon_port *port)
{
	struct hw_link *link = port->hw;
	struct watch *watch = NULL, *old;

	list_for_each_safe(old, &watcher->watches, link) {
		if (!has_come_back(old, link))
			continue;
		if (watch)
			destroy_watch(old);
		else
			watch = old;
	}
	watch = watch ?: create_watch(watcher);
	if (!watch)
		return NULL;
	watch->id = link->id;
	watch->node_guid = link->local->node->guid;
	memcpy(watch->name, link->name, sizeof(watch->name));
	memcpy(watch->description, link->local->node->description, sizeof(watch->description));
	apply_settings(watch, &port->config.health);
	monitor_start_hardware(&watch->monitor, link);
	review_soon(watcher);
	return watch;
}

static struct watch *watch_default_node(struct watcher *watcher, const struct daemon_port *port)
{
	struct subnet *subnet = watcher->daemon->subnet;
	const struct node *node = subnet->origin->node;
	struct watch *watch = create_watch(watcher);

	if (!watch)
		return NULL;
	snprintf(watch->name, sizeof(watch->name), "%s:%u", node->description,
		 subnet->origin->number);
	memcpy(watch->description, node->description, sizeof(watch->description));
	apply_settings(watch, &port->config.health);
	monitor_start_soft(&watch->monitor, &subnet->port, subnet->origin);
	return watch;
}

/* The watch outlasts the port, whose state only points to it. */
static void configure_port(void *state, const struct daemon_port *port, void *own)
{
	struct watch **watch = own;

	if (*watch)
		apply_settings(*watch, &port->config.health);
	else
		*watch = port->hw ? watch_hardware(state, port) : watch_default_node(state, port);
	if (!*watch)
		log_error("%s: out of memory, so its health is not watched", port->name);
}

static void close_port(void *state, void *own)
{
	struct watch *watch = *(struct watch **)own;

	if (!watch)
		return;
	monitor_stop(&watch->monitor);
	watch->monitor.health.gone = true;
	review_soon(state);
}

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	struct watcher *watcher = state;

	watcher->daemon = daemon;
	list_init(&watcher->watches);
	list_init(&watcher->inquiries);
	return 0;
}

static void stop(void *state)
{
	struct watcher *watcher = state;
	struct watch *watch;

	list_for_each_safe(watch, &watcher->watches, link)
		destroy_watch(watch);
	timer_stop(&watcher->daemon->loop.timers, &watcher->poll_timer);
	timer_stop(&watcher->daemon->loop.timers, &watcher->review_timer);
}

/* This is also how an administrator says that a device is meant to be gone. */
static void reload(void *state)
{
	struct watcher *watcher = state;
	struct watch *watch;

	list_for_each_safe(watch, &watcher->watches, link)
		if (watch->monitor.health.gone)
			destroy_watch(watch);
	schedule_poll(watcher);
}

static void add_metrics(void *state, struct metrics_page *page)
{
	health_write_metrics(&((const struct watcher *)state)->watches, page);
}

static const struct command commands[] = {
	{ "health", run_health },
	{ 0 },
};

const struct daemon_part health_part = {
	.name = "health",
	.modes = MODE_ANY,
	.state_size = sizeof(struct watcher),
	.start = start,
	.stop = stop,
	.reload = reload,
	.port = {
		.state_size = sizeof(struct watch *),
		.without_mads = true,
		.configure = configure_port,
		.close = close_port,
	},
	.metrics = add_metrics,
	.commands = commands,
};
