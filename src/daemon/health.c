/* Link health: `gsactl health`, the health MAD and the metrics. */
#include <stdlib.h>

#include "gsad/daemon/hardware.h"
#include "gsad/health/answer.h"
#include "gsad/health/soft.h"
#include "gsad/health/standalone.h"
#include "gsad/health/state.h"
#include "gsad/io/log.h"
#include "gsad/subnet/subnet.h"
#include "gsad/vendor/vendor.h"
#include "parts.h"

/* A switch answers in a millisecond. If it does not, its last answer must do. */
#define LOCAL_PATIENCE (60 * MILLISECOND)
#define FULL_PATIENCE (10 * SECOND)

struct health_port {
	struct node_health *node;
	struct monitor *monitor; /* it outlasts the port; on a soft subnet, the default node's */
	struct health_service vendor;
	int refusal;
	uint64_t opened_at;
};

struct health_call {
	struct health_waiter waiter;
	struct node_health *node;
	struct call *call;
	bool local;
};

static void finish_call(struct health_waiter *waiter)
{
	const struct health_call *waiting = container_of(waiter, struct health_call, waiter);
	struct call *call = waiting->call;

	call->result = node_health_json(waiting->node, waiting->local);
	call_finish(call, call->result ? 0 : error_no_memory(&call->error));
}

static void close_call(struct call *call)
{
	struct health_call *waiting = call->context;

	node_health_cancel(waiting->node, &waiting->waiter);
	free(waiting);
}

static int refresh(struct node_health *node, struct call *call, bool local, uint64_t patience)
{
	struct health_call *waiting = malloc(sizeof(*waiting));

	if (!waiting)
		return error_no_memory(&call->error);
	*waiting = (struct health_call){ .waiter = { .ready = finish_call, .asks_manager = !local },
					 .node = node,
					 .call = call,
					 .local = local };
	call->context = waiting;
	call->closed = close_call;
	node_health_refresh(node, &waiting->waiter, patience);
	return CALL_OPEN;
}

static int run_health(void *node, struct call *call)
{
	bool local = json_true_at(call->request, "local");

	return refresh(node, call, local, local ? LOCAL_PATIENCE : FULL_PATIENCE);
}

/* It ends once the counters have their new bases. */
static int run_forget(void *node, struct call *call)
{
	return node_health_forget(node, call_argument(call, 0), &call->error)
		       ?: refresh(node, call, true, FULL_PATIENCE);
}

/* As in a real fabric, only hosts run gsad. The answer is from the last poll, and causes none. */
static enum mad_status describe(struct health_service *vendor, struct node_port *local,
				uint8_t index, uint8_t *answer)
{
	const struct health_port *own = container_of(vendor, struct health_port, vendor);
	const struct node_health *node = own->node;
	uint64_t now = port_now(vendor->service.port);
	struct findings findings = { 0 };
	bool complete;

	if (node->is_soft && node_is_switch(local->node))
		return MAD_BAD_ATTRIBUTE;
	if (node->is_soft)
		judge_soft_node(local->node, node->config, now - own->opened_at, now, &findings);
	else
		node_health_judge(node, &findings);
	complete = findings_complete(&findings);
	if (complete)
		health_answer_write(answer,
				    node->is_soft ? local->node->guid : node_health_host(node),
				    &findings, index);
	findings_free(&findings);
	return complete ? MAD_OK : MAD_BUSY;
}

static void update_claim(struct health_port *own, const struct daemon_port *port)
{
	struct service *service = &own->vendor.service;
	int err = 0;

	own->vendor.describe = describe;
	if (!port->config.vendor.health)
		service_stop(service);
	else if (!service->port)
		err = service_start(service, port->mads, &health_class, NULL);
	claim_note(&own->refusal, err, port->mads, "ibquery health");
}

static void configure_port(void *node, const struct daemon_port *port, void *state)
{
	const struct config_health *limits = &port->config.health;
	struct health_port *own = state;

	own->node = node;
	own->opened_at = own->opened_at ?: timers_now(port->daemon->core.timers);
	if (own->monitor)
		monitor_configure(own->monitor, limits);
	else if (port->hw)
		own->monitor = node_health_add(node, port->hw, limits);
	else
		own->monitor = node_health_add_soft(node, port->mads, port->daemon->subnet->origin,
						    limits);
	if (!own->monitor)
		log_error("%s: out of memory, so its health is not watched", port->name);
	if (port->mads)
		update_claim(own, port);
}

static void close_port(void *node UNUSED, void *state)
{
	struct health_port *own = state;

	service_stop(&own->vendor.service);
	if (own->monitor)
		monitor_stop(own->monitor);
}

static void add_port_status(const struct daemon_port *port, const void *state, json_t *status)
{
	const struct health_port *own = state;
	bool served = own->vendor.service.port;
	const char *reason =
		own->refusal ? claim_refusal(own->refusal) : "off; set Health = yes in [vendor]";

	if (port->mads)
		status_add_class(status, health_class.name, served, served ? "" : reason);
}

static void update(void *node)
{
	node_health_update(node);
}

static void reload(void *node)
{
	health_leave_settings(node);
}

/* A soft subnet starts anew each time, and its faults are no news. */
static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	struct node_health *node = state;

	node->core = &daemon->core;
	node->config = &daemon->config;
	node->is_soft = daemon->subnet;
	node->logs = !daemon->subnet;
	if (!daemon->subnet)
		health_state_path(daemon->socket_path, node->state_path);
	node_health_start(node);
	health_leave_settings(node);
	return 0;
}

static void stop(void *node)
{
	node_health_stop(node);
}

static void add_metrics(void *node, struct metrics_page *page)
{
	node_health_metrics(node, page);
}

static const struct command commands[] = {
	{ "health", run_health },
	{ "health forget", run_forget },
	{ 0 },
};

const struct daemon_part health_part = {
	.name = "health",
	.modes = MODE_ANY,
	.state_size = sizeof(struct node_health),
	.start = start,
	.stop = stop,
	.reload = reload,
	.port = {
		.state_size = sizeof(struct health_port),
		.without_mads = true,
		.configure = configure_port,
		.close = close_port,
		.status = add_port_status,
	},
	.ports_scanned = update,
	.metrics = add_metrics,
	.commands = commands,
};
