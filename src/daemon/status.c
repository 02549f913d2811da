/* `gsactl status` and `gsactl stats`. */
#include <unistd.h>

#include "parts.h"

static json_t *pool_json(const struct pool *pool)
{
	const struct json_member members[] = {
		{ "size", json_count(pool->size) },
		{ "in_use", json_count(pool->in_use) },
		{ "peak", json_count(pool->peak) },
		{ "reserved", json_count(pool->reserved) },
		{ "max", json_count(pool->settings->max_buffers) },
	};

	return json_from(members);
}

static json_t *port_json(const struct port *port)
{
	const struct pool_share *smi = &port->shares[QP_SMI], *gsi = &port->shares[QP_GSI];
	const struct json_member members[] = {
		{ "name", json_text(port->name, sizeof(port->name)) },
		{ "sending", json_count(port->sending) },
		{ "send_depth", json_count(port->send_depth) },
		{ "receiving", json_count(port->receiving) },
		{ "recv_depth", json_count(port->recv_depth) },
		{ "buffers", json_count(smi->held + gsi->held) },
		{ "reserve", json_count(smi->reserve + gsi->reserve) },
	};

	return json_from(members);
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
	const struct port *port;

	call->result = json_from(members);
	list_for_each(port, &daemon->ports, link) {
		json_t *status = port_json(port);

		for (size_t i = 0; status && i < daemon->part_count; i++)
			if (daemon->parts[i].part->port_status)
				daemon->parts[i].part->port_status(daemon->parts[i].state, port,
								   status);
		json_array_append_new(ports, status);
	}
	json_decref(ports);
	if (!call->result)
		return error_no_memory(&call->error);

	for (size_t i = 0; i < daemon->part_count; i++)
		if (daemon->parts[i].part->status)
			daemon->parts[i].part->status(daemon->parts[i].state, call->result);
	return 0;
}

/* Classes that never occurred are left out. */
static json_t *by_class(const uint64_t counts[static UINT8_MAX + 1])
{
	json_t *object = json_object();
	char name[CLASS_NAME_SIZE];

	for (unsigned int id = 0; id <= UINT8_MAX; id++)
		if (counts[id])
			json_object_set_new(object, class_name((uint8_t)id, name),
					    json_count(counts[id]));
	return object;
}

static json_t *by_reason(const uint64_t counts[static DROP_COUNT])
{
	json_t *object = json_object();

	for (enum drop_reason reason = 0; reason < DROP_COUNT; reason++)
		json_object_set_new(object, drop_name(reason), json_count(counts[reason]));
	return object;
}

static json_t *port_stats_json(const struct port *port)
{
	const struct json_member members[] = {
		{ "received", by_class(port->stats.received) },
		{ "sent", by_class(port->stats.sent) },
		{ "drops", by_reason(port->stats.drops) },
		{ "refused", json_count(port->stats.refused) },
		{ "timeouts", json_count(port->stats.timeouts) },
	};
	json_t *object = port_json(port);

	json_object_update_new(object, json_from(members));
	return object;
}

static int run_stats(void *state, struct call *call)
{
	const struct daemon *daemon = state;
	json_t *ports = json_array();
	const struct port *port;

	list_for_each(port, &daemon->ports, link)
		json_array_append_new(ports, port_stats_json(port));
	call->result =
		json_pack("{s:o, s:o}", "pool", pool_json(&daemon->core.pool), "ports", ports);
	return call->result ? 0 : error_no_memory(&call->error);
}

static const struct command commands[] = {
	{ "status", run_status },
	{ "stats", run_stats },
	{ 0 },
};

const struct daemon_part status_part = {
	.name = "status",
	.modes = MODE_ANY,
	.commands = commands,
};
