#include "gsad/io/port_report.h"

json_t *pool_json(const struct pool *pool)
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

json_t *port_queues_json(const struct port *port)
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

json_t *port_stats_json(const struct port *port)
{
	const struct json_member members[] = {
		{ "received", by_class(port->stats.received) },
		{ "sent", by_class(port->stats.sent) },
		{ "drops", by_reason(port->stats.drops) },
		{ "refused", json_count(port->stats.refused) },
		{ "timeouts", json_count(port->stats.timeouts) },
	};
	json_t *object = port_queues_json(port);

	json_object_update_new(object, json_from(members));
	return object;
}

/* Those that gsad knows by name are there from the start, so that a first rise shows. */
static void sample_classes(const struct metrics_page *page, const struct port *port,
			   const uint64_t *counts)
{
	char buffer[CLASS_NAME_SIZE];

	for (unsigned int id = 0; id <= UINT8_MAX; id++) {
		const char *name = class_name((uint8_t)id, buffer);

		if (counts[id] || name != buffer)
			metrics_sample(page, counts[id], "port", port->name, "class", name, NULL);
	}
}

static void received(const struct metrics_page *page, const struct port *port)
{
	sample_classes(page, port, port->stats.received);
}

static void sent(const struct metrics_page *page, const struct port *port)
{
	sample_classes(page, port, port->stats.sent);
}

static void dropped(const struct metrics_page *page, const struct port *port)
{
	for (enum drop_reason reason = 0; reason < DROP_COUNT; reason++)
		metrics_sample(page, port->stats.drops[reason], "port", port->name, "reason",
			       drop_name(reason), NULL);
}

static void refused(const struct metrics_page *page, const struct port *port)
{
	metrics_sample(page, port->stats.refused, "port", port->name, NULL);
}

static void timeouts(const struct metrics_page *page, const struct port *port)
{
	metrics_sample(page, port->stats.timeouts, "port", port->name, NULL);
}

static void queued(const struct metrics_page *page, const struct port *port)
{
	metrics_sample(page, port->sending, "port", port->name, "queue", "send", NULL);
	metrics_sample(page, port->receiving, "port", port->name, "queue", "recv", NULL);
}

static void depths(const struct metrics_page *page, const struct port *port)
{
	metrics_sample(page, port->send_depth, "port", port->name, "queue", "send", NULL);
	metrics_sample(page, port->recv_depth, "port", port->name, "queue", "recv", NULL);
}

const struct port_family port_families[] = {
	{ "mads_received_total", "MADs received.", received },
	{ "mads_sent_total", "MADs sent.", sent },
	{ "mads_dropped_total", "MADs dropped.", dropped },
	{ "requests_refused_total", "Requests answered with an error.", refused },
	{ "requests_timed_out_total", "Requests of gsad's own that got no answer.", timeouts },
	{ "queue_mads", "MADs that count towards SendQDepth or RecvQDepth.", queued },
	{ "queue_max_mads", "The depth in force.", depths },
	{ 0 },
};

void pool_write_metrics(const struct pool *pool, struct metrics_page *page)
{
	metrics_single(page, "pool_buffers", "Buffers allocated.", pool->size);
	metrics_single(page, "pool_used_buffers", "Buffers in use.", pool->in_use);
	metrics_single(page, "pool_peak_buffers", "Most buffers ever in use.", pool->peak);
	metrics_single(page, "pool_max_buffers", "MaxRecvBuffers.", pool->settings->max_buffers);
}
