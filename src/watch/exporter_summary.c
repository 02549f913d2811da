#include "exporter_summary.h"

#include "gsad/fabric/label.h"
#include "gsad/fabric/tiers.h"
#include "gsad/watch/event.h"
#include "reading.h"

static void write_seconds(struct metrics_page *page, const char *name, const char *help,
			  uint64_t duration)
{
	metrics_family(page, name, help);
	fprintf(page->out, "gsad_%s %.3f\n", name, (double)duration / SECOND);
}

static void write_work(const struct watch *watch, uint64_t now, struct metrics_page *page)
{
	const struct watch_stats *stats = &watch->stats;

	if (stats->round_at)
		write_seconds(page, "fabric_data_age_seconds",
			      "Since the last whole round of counters began.",
			      now - MIN(stats->round_at, now) + stats->round_time);
	write_seconds(page, "fabric_interval_seconds", "How often a port is to be read.",
		      watch->config->interval);
	metrics_single(page, "fabric_rounds_total", "Rounds of counters.", stats->rounds);
	metrics_single(page, "fabric_sweeps_total", "Discoveries of the whole fabric.",
		       stats->sweeps);
	metrics_single(page, "fabric_failed_reads_total", "Nodes that a round gave up on.",
		       stats->failed_reads);
	metrics_single(page, "fabric_mads_total", "MADs that the watcher has sent.",
		       watch->budget.sent);
}

static void write_size(const struct watch *watch, uint64_t now, struct metrics_page *page)
{
	uint64_t switches = 0, hosts = 0, links = 0, stale = 0;

	fabric_for_each_node(node, &watch->fabric) {
		switches += fabric_is_switch(node);
		hosts += fabric_is_host(node);
		fabric_for_each_port(port, node) {
			links += fabric_starts_link(port);
			stale += port->peer_port &&
				 !reading_is_fresh(watch, watch_port(watch, port), now);
		}
	}
	metrics_single(page, "fabric_switches", "Switches that answer.", switches);
	metrics_single(page, "fabric_adapters", "Adapters that answer.", hosts);
	metrics_single(page, "fabric_links", "Links between them.", links);
	metrics_single(page, "fabric_stale_ports",
		       "Ports with a link whose counters three rounds have not read.", stale);
}

void exporter_write_summary(const struct watch *watch, uint64_t now, struct metrics_page *page)
{
	write_work(watch, now, page);
	write_size(watch, now, page);
	if (!watch->report)
		return;
	metrics_family(page, "fabric_findings", "Open findings.");
	metrics_sample(page, json_integer_at(watch->report, "errors"), "severity",
		       severity_name(SEVERITY_ERROR), NULL);
	metrics_sample(page, json_integer_at(watch->report, "warnings"), "severity",
		       severity_name(SEVERITY_WARNING), NULL);
}

void exporter_begin_findings(struct metrics_page *page)
{
	metrics_family(page, "fabric_finding_start_time_seconds", "When an open finding began.");
}

void exporter_write_finding(const json_t *finding, const struct metrics_page *page)
{
	const json_t *place = json_array_get(json_object_get(finding, "places"), 0);
	bool has_port = json_is_integer(json_object_get(place, "port"));

	metrics_sample(
		page, event_time(finding, "since") / SECOND, "guid", json_string_at(place, "guid"),
		"port", has_port ? label_of("%lld", json_integer_at(place, "port")).text : "",
		"node", json_string_at(place, "description"), "check",
		json_string_at(finding, "check"), "severity", json_string_at(finding, "severity"),
		"key", json_string_at(finding, "key"), NULL);
}
