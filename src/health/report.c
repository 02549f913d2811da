/* A node's health as JSON, and for Prometheus. */
#include "gsad/health/node_health.h"

#define BYTES_PER_MEGABIT 125000

/* The findings on @port that are of @check, if that is not NULL. */
static size_t count_on(const struct findings *findings, const char *port, const char *check,
		       bool local)
{
	size_t count = 0;

	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = findings->items[i];

		count += !strcmp(finding_port(finding) ?: "", port) &&
			 (!check || finding->check == check) &&
			 (!local || finding_is_local_error(finding));
	}
	return count;
}

static bool has_rate(const struct health *health)
{
	return !health->gone && health->state > PORT_DOWN && health->rate.width;
}

/* The downs are shown apart. */
static bool is_shown(const struct health_end *end, enum counter counter)
{
	return end->latest.present & BIT(counter) && counter != COUNTER_LINK_DOWNED;
}

static json_t *add_counters(json_t *object, const struct health *health, enum link_end which)
{
	const struct health_end *end = &health->ends[which];
	json_t *errors = json_object(), *saturated = json_array();

	for (enum counter counter = 0; counter < ERROR_COUNTERS; counter++) {
		const char *name = health_counter_name(health, counter);

		if (is_shown(end, counter))
			json_object_set_new(errors, name, json_count(end->counters[counter].total));
		if (end->latest.saturated & BIT(counter))
			json_array_append_new(saturated, json_string(name));
	}
	json_object_set_new(object, "errors", errors);
	json_object_set_new(object, "saturated", saturated);
	return object;
}

static json_t *peer_json(const struct health *health)
{
	const struct health_peer *peer = &health->peer;

	if (!peer->guid)
		return json_null();
	return add_counters(json_pack("{s:o, s:o, s:i}", "description",
				      json_text(peer->description, NODE_DESCRIPTION_SIZE), "guid",
				      json_identifier(peer->guid), "port", peer->port),
			    health, END_PEER);
}

static json_t *port_json(const struct health *health, bool healthy)
{
	const struct json_member members[] = {
		{ "port", json_text(health->name, sizeof(health->name)) },
		{ "link_layer", json_string(link_layer_name(health->link_layer)) },
		{ "healthy", json_boolean(healthy) },
		{ "state", json_string(health->gone ? "Gone" : port_state_name(health->state)) },
		{ "rate", has_rate(health) ? json_link_rate(health->rate) : json_null() },
		{ "downs", json_count(health->downs) },
		{ "peer", peer_json(health) },
	};

	return add_counters(json_from(members), health, END_OWN);
}

static json_t *findings_json(const struct findings *findings)
{
	json_t *array = json_array();

	for (size_t i = 0; i < findings->count; i++) {
		const char *port = finding_port(findings->items[i]);
		json_t *object = json_finding(findings->items[i]);

		json_object_set_new(object, "port", port ? json_text(port, SIZE_MAX) : json_null());
		json_array_append_new(array, object);
	}
	return array;
}

json_t *node_health_json(const struct node_health *node, bool local)
{
	struct findings findings = { 0 };
	size_t errors = node_health_judge(node, &findings);
	json_t *ports = json_array(), *report = NULL;
	const struct monitor *monitor;

	for_each_judged(monitor, node)
	{
		const struct health *health = &monitor->health;

		json_array_append_new(
			ports, port_json(health, !count_on(&findings, health->name, NULL, local)));
	}
	if (findings_complete(&findings))
		report = json_pack("{s:b, s:s, s:o, s:O}", "healthy",
				   !(local ? errors : findings.count), "mode",
				   node->is_soft ? "soft" : "hardware", "findings",
				   findings_json(&findings), "ports", ports);
	json_decref(ports);
	findings_free(&findings);
	return report;
}

struct sampler {
	const struct metrics_page *page;
	const struct findings *findings;
	const struct monitor *monitor;
	const struct health *health;
};

static void link_info(const struct sampler *port)
{
	metrics_sample(port->page, 1, "port", port->health->name, "link_layer",
		       link_layer_name(port->health->link_layer), "node",
		       port->monitor->description, NULL);
}

static void sample(const struct sampler *port, uint64_t value)
{
	metrics_sample(port->page, value, "port", port->health->name, NULL);
}

static void sample_by(const struct sampler *port, uint64_t value, const char *label,
		      const char *text)
{
	metrics_sample(port->page, value, "port", port->health->name, label, text, NULL);
}

static void link_state(const struct sampler *port)
{
	sample(port, port->health->gone ? 0 : port->health->state);
}

static void link_rate(const struct sampler *port)
{
	uint64_t mbps = has_rate(port->health) ? link_rate_mbps(port->health->rate) : 0;

	sample(port, mbps * BYTES_PER_MEGABIT);
}

static void link_expected_rate(const struct sampler *port)
{
	sample(port, (uint64_t)health_expected_mbps(port->health) * BYTES_PER_MEGABIT);
}

static void link_downs(const struct sampler *port)
{
	sample(port, port->health->downs);
}

static void sample_errors(const struct sampler *port, const struct health_end *end)
{
	for (enum counter counter = 0; counter < ERROR_COUNTERS; counter++)
		if (is_shown(end, counter))
			sample_by(port, end->counters[counter].total, "counter",
				  health_counter_name(port->health, counter));
}

static void link_errors(const struct sampler *port)
{
	sample_errors(port, &port->health->ends[END_OWN]);
}

static void link_peer_errors(const struct sampler *port)
{
	sample_errors(port, &port->health->ends[END_PEER]);
}

static void link_saturated(const struct sampler *port)
{
	const struct counts *latest = &port->health->ends[END_OWN].latest;

	for (enum counter counter = 0; counter < ERROR_COUNTERS; counter++)
		if (latest->present & BIT(counter))
			sample_by(port, latest->saturated >> counter & 1, "counter",
				  health_counter_name(port->health, counter));
}

static void link_findings(const struct sampler *port)
{
	for (enum health_check check = 0; check < HEALTH_CHECKS; check++) {
		const char *name = health_check_names[check];

		sample_by(port, count_on(port->findings, port->health->name, name, false) > 0,
			  "check", name);
	}
}

static const struct {
	const char *name, *help;
	void (*sample)(const struct sampler *port);
} families[] = {
	{ "link_info", "A watched port.", link_info },
	{ "link_state", "0 gone, 1 Down, 2 Init, 3 Armed, 4 Active.", link_state },
	{ "link_rate_bytes_per_second", "The nominal rate; 0 if down or unknown.", link_rate },
	{ "link_expected_rate_bytes_per_second", "The rate that it should have; 0 if any will do.",
	  link_expected_rate },
	{ "link_downs_total", "Times that the link went down.", link_downs },
	{ "link_errors_total", "Rise of an error counter, across its resets.", link_errors },
	{ "link_peer_errors_total", "The same at the far end of the cable.", link_peer_errors },
	{ "link_saturated", "1 while an error counter is at its ceiling.", link_saturated },
	{ "link_finding", "1 while the port fails this health check.", link_findings },
};

static void sample_findings(const struct metrics_page *page, const struct findings *findings,
			    enum severity severity, enum blame blame)
{
	size_t count = 0;

	for (size_t i = 0; i < findings->count; i++)
		count += findings->items[i]->severity == severity &&
			 findings->items[i]->blame == blame;
	metrics_sample(page, count, "severity", severity_name(severity), "blame", blame_name(blame),
		       NULL);
}

void node_health_metrics(const struct node_health *node, struct metrics_page *page)
{
	struct findings findings = { 0 };
	const struct monitor *monitor;

	metrics_single(page, "healthy", "1 if the node has no local error, and can take jobs.",
		       !node_health_judge(node, &findings));
	metrics_family(page, "findings", "Health's findings.");
	for (enum severity severity = SEVERITY_WARNING; severity <= SEVERITY_ERROR; severity++)
		for (enum blame blame = BLAME_FABRIC; blame <= BLAME_LOCAL; blame++)
			sample_findings(page, &findings, severity, blame);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		metrics_family(page, families[i].name, families[i].help);
		for_each_judged(monitor, node) families[i].sample(
			&(struct sampler){ page, &findings, monitor, &monitor->health });
	}
	findings_free(&findings);
}
