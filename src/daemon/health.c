/* Link health: `gsactl health` and the metrics. On a soft subnet, of the default node. */
#include <stdlib.h>

#include "gsad/health/standalone.h"
#include "gsad/health/state.h"
#include "gsad/io/log.h"
#include "gsad/subnet/subnet.h"
#include "parts.h"

/* A switch answers in a millisecond. If it does not, its last answer must do. */
#define LOCAL_PATIENCE (60 * MILLISECOND)
#define FULL_PATIENCE (10 * SECOND)

struct health_call {
	struct health_waiter waiter;
	struct node_health *node;
	struct call *call;
	bool local;
};

static void answer(struct health_waiter *waiter)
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
	*waiting = (struct health_call){ .waiter = { .ready = answer, .asks_manager = !local },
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

/* The monitor outlasts the port, whose state only points to it. */
static void configure_port(void *node, const struct daemon_port *port, void *own)
{
	const struct config_health *limits = &port->config.health;
	struct monitor **monitor = own;

	if (*monitor)
		monitor_configure(*monitor, limits);
	else if (port->hw)
		*monitor = node_health_add(node, port->hw, limits);
	else
		*monitor = node_health_add_soft(node, port->mads, port->daemon->subnet->origin,
						limits);
	if (!*monitor)
		log_error("%s: out of memory, so its health is not watched", port->name);
}

static void close_port(void *node UNUSED, void *own)
{
	struct monitor *monitor = *(struct monitor **)own;

	if (monitor)
		monitor_stop(monitor);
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
		.state_size = sizeof(struct monitor *),
		.without_mads = true,
		.configure = configure_port,
		.close = close_port,
	},
	.ports_scanned = update,
	.metrics = add_metrics,
	.commands = commands,
};
