/* `gsactl status` and `gsactl stats`, and the same figures as metrics. */
#include <unistd.h>

#include "gsad/attach/attach.h"
#include "gsad/io/port_report.h"
#include "parts.h"

static int more_clients(struct call *call, json_t *items)
{
	return attach_list_clients(call->context, &call->cursor, CALL_SLICE, items);
}

static int run_status(void *state, struct call *call)
{
	const struct daemon *daemon = state;
	json_t *ports = json_array();
	const struct json_member members[] = {
		{ "version", json_string(GSAD_VERSION) },
		{ "pid", json_integer(getpid()) },
		{ "mode", json_string(daemon->subnet ? "soft" : "hardware") },
		{ "pool", pool_json(&daemon->core.pool) },
		{ "ports", json_incref(ports) },
	};
	const struct daemon_port *port;

	call->result = json_from(members);
	list_for_each(port, &daemon->ports, link) {
		json_t *status = port->mads ? port_queues_json(port->mads) : NULL;

		if (status)
			daemon_port_status(port, status);
		json_array_append_new(ports, status);
	}
	json_decref(ports);
	if (!call->result)
		return error_no_memory(&call->error);

	for (size_t i = 0; i < daemon->part_count; i++)
		if (daemon->parts[i].part->status)
			daemon->parts[i].part->status(daemon->parts[i].state, call->result);
	if (!daemon->attach)
		return 0;
	if (json_object_set_new(call->result, "clients", json_array()))
		return error_no_memory(&call->error);
	return call_list(call, more_clients, daemon->attach);
}

static int run_stats(void *state, struct call *call)
{
	const struct daemon *daemon = state;
	json_t *ports = json_array();
	const struct daemon_port *port;

	list_for_each(port, &daemon->ports, link)
		if (port->mads)
			json_array_append_new(ports, port_stats_json(port->mads));
	call->result = json_of({ "pool", pool_json(&daemon->core.pool) }, { "ports", ports });
	return call->result ? 0 : error_no_memory(&call->error);
}

static void add_metrics(void *state, struct metrics_page *page)
{
	const struct daemon *daemon = state;
	const struct daemon_port *port;

	metrics_family(page, "build_info", "The version and the mode.");
	metrics_sample(page, 1, "version", GSAD_VERSION, "mode",
		       daemon->subnet ? "soft" : "hardware", NULL);
	pool_write_metrics(&daemon->core.pool, page);
	for (const struct port_family *family = port_families; family->name; family++) {
		metrics_family(page, family->name, family->help);
		list_for_each(port, &daemon->ports, link)
			if (port->mads)
				family->sample(page, port->mads);
	}
}

static const struct command commands[] = {
	{ "status", run_status },
	{ "stats", run_stats },
	{ 0 },
};

const struct daemon_part status_part = {
	.name = "status",
	.modes = MODE_ANY,
	.metrics = add_metrics,
	.commands = commands,
};
