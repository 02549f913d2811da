#include "metrics_page.h"

#include <inttypes.h>
#include <stdarg.h>

#include "gsad/attach/attach.h"
#include "gsad/daemon/hardware.h"
#include "gsad/sa_client/path_cache.h"
#include "gsad/util/escape.h"
#include "health.h"

#define BYTES_PER_MEGABIT 125000

struct page {
	const struct daemon *daemon;
	FILE *out;
	const char *family;
};

/* A family of metrics, with the one function that yields its samples. */
struct family {
	const char *name; /* a counter's ends in _total */
	const char *help;
	void (*of_watch)(const struct page *page, const struct watch *watch);
	void (*of_port)(const struct page *page, const struct port *port);
	uint64_t (*of_cache)(const struct path_cache *cache);
};

static void begin(struct page *page, const char *family, const char *help)
{
	const char *last_word = strrchr(family, '_');

	page->family = family;
	fprintf(page->out, "# HELP gsad_%s %s\n# TYPE gsad_%s %s\n", family, help, family,
		last_word && !strcmp(last_word, "_total") ? "counter" : "gauge");
}

static void write_label(FILE *out, const char *name, const char *value)
{
	char escaped[ESCAPED_SIZE(PORT_NAME_SIZE)];

	fprintf(out, "%s=\"", name);
	for (const char *c = escape_text(escaped, sizeof(escaped), value, PORT_NAME_SIZE); *c;
	     c++) {
		if (*c == '"' || *c == '\\')
			fputc('\\', out);
		fputc(*c, out);
	}
	fputc('"', out);
}

/* After @value come the labels' names and values, and NULL. */
static __attribute__((sentinel)) void sample(const struct page *page, uint64_t value, ...)
{
	bool labelled = false;
	va_list labels;

	fprintf(page->out, "gsad_%s", page->family);
	va_start(labels, value);
	for (const char *name; (name = va_arg(labels, const char *)); labelled = true) {
		fputc(labelled ? ',' : '{', page->out);
		write_label(page->out, name, va_arg(labels, const char *));
	}
	va_end(labels);
	fprintf(page->out, "%s %" PRIu64 "\n", labelled ? "}" : "", value);
}

/* BIT(check) for each one that fails. */
static uint64_t failed_checks(const struct page *page, const struct watch *watch)
{
	struct health_finding findings[HEALTH_MAX_FINDINGS];
	size_t count = health_judge(&watch->monitor.health, timers_now(&page->daemon->loop.timers),
				    findings);
	uint64_t failed = 0;

	while (count--)
		failed |= BIT(findings[count].check);
	return failed;
}

static void link_info(const struct page *page, const struct watch *watch)
{
	const struct node_port *local = watch->monitor.local;

	sample(page, 1, "port", watch->name, "link_layer", link_layer_name(watch->id.link_layer),
	       "node", local ? local->node->description : watch->description, NULL);
}

static void link_state(const struct page *page, const struct watch *watch)
{
	const struct health *health = &watch->monitor.health;

	sample(page, health->gone ? 0 : health->state, "port", watch->name, NULL);
}

static void link_rate(const struct page *page, const struct watch *watch)
{
	const struct health *health = &watch->monitor.health;
	uint64_t mbps =
		health->gone || health->state <= PORT_DOWN ? 0 : link_rate_mbps(health->rate);

	sample(page, mbps * BYTES_PER_MEGABIT, "port", watch->name, NULL);
}

static void link_downs(const struct page *page, const struct watch *watch)
{
	sample(page, watch->monitor.health.downs, "port", watch->name, NULL);
}

static void link_errors(const struct page *page, const struct watch *watch)
{
	const struct health *health = &watch->monitor.health;

	for (size_t i = 0; i < health->counter_count; i++)
		sample(page, health->counters[i].total, "port", watch->name, "counter",
		       health->counters[i].name, NULL);
}

static void link_findings(const struct page *page, const struct watch *watch)
{
	uint64_t failed = failed_checks(page, watch);

	for (enum health_check check = 0; check < CHECK_COUNT; check++)
		sample(page, failed >> check & 1, "port", watch->name, "check",
		       health_check_name(check), NULL);
}

/* Those that gsad knows by name are there from the start, so that a first rise shows. */
static void by_class(const struct page *page, const struct port *port, const uint64_t *counts)
{
	char buffer[CLASS_NAME_SIZE];

	for (unsigned int id = 0; id <= UINT8_MAX; id++) {
		const char *name = class_name((uint8_t)id, buffer);

		if (counts[id] || name != buffer)
			sample(page, counts[id], "port", port->name, "class", name, NULL);
	}
}

static void received(const struct page *page, const struct port *port)
{
	by_class(page, port, port->stats.received);
}

static void sent(const struct page *page, const struct port *port)
{
	by_class(page, port, port->stats.sent);
}

static void dropped(const struct page *page, const struct port *port)
{
	for (enum drop_reason reason = 0; reason < DROP_COUNT; reason++)
		sample(page, port->stats.drops[reason], "port", port->name, "reason",
		       drop_name(reason), NULL);
}

static void refused(const struct page *page, const struct port *port)
{
	sample(page, port->stats.refused, "port", port->name, NULL);
}

static void timeouts(const struct page *page, const struct port *port)
{
	sample(page, port->stats.timeouts, "port", port->name, NULL);
}

static void queued(const struct page *page, const struct port *port)
{
	sample(page, port->sending, "port", port->name, "queue", "send", NULL);
	sample(page, port->receiving, "port", port->name, "queue", "recv", NULL);
}

static void depths(const struct page *page, const struct port *port)
{
	sample(page, port->send_depth, "port", port->name, "queue", "send", NULL);
	sample(page, port->recv_depth, "port", port->name, "queue", "recv", NULL);
}

static uint64_t cache_entries(const struct path_cache *cache)
{
	return cache->by_key.count;
}

static uint64_t cache_requests(const struct path_cache *cache)
{
	return cache->stats.requests;
}

static uint64_t cache_hits(const struct path_cache *cache)
{
	return cache->stats.hits;
}

static uint64_t cache_declined(const struct path_cache *cache)
{
	return cache->stats.declined;
}

static uint64_t cache_queries(const struct path_cache *cache)
{
	return cache->stats.queries;
}

static const struct family families[] = {
	{ "link_info", "A watched port.", .of_watch = link_info },
	{ "link_state", "0 gone, 1 Down, 2 Init, 3 Armed, 4 Active.", .of_watch = link_state },
	{ "link_rate_bytes_per_second", "The nominal rate; 0 if down or unknown.",
	  .of_watch = link_rate },
	{ "link_downs_total", "Times that the link went down.", .of_watch = link_downs },
	{ "link_errors_total", "Rise of an error counter, across its resets.",
	  .of_watch = link_errors },
	{ "link_finding", "1 while the port fails this health check.", .of_watch = link_findings },
	{ "mads_received_total", "MADs received.", .of_port = received },
	{ "mads_sent_total", "MADs sent.", .of_port = sent },
	{ "mads_dropped_total", "MADs dropped.", .of_port = dropped },
	{ "requests_refused_total", "Requests answered with an error.", .of_port = refused },
	{ "requests_timed_out_total", "Requests of gsad's own that got no answer.",
	  .of_port = timeouts },
	{ "queue_mads", "MADs that count towards SendQDepth or RecvQDepth.", .of_port = queued },
	{ "queue_max_mads", "The depth in force.", .of_port = depths },
	{ "path_cache_entries", "Paths held.", .of_cache = cache_entries },
	{ "path_cache_requests_total", "Requests from the kernel.", .of_cache = cache_requests },
	{ "path_cache_hits_total", "Requests answered from an entry.", .of_cache = cache_hits },
	{ "path_cache_declined_total", "Requests left to the kernel.", .of_cache = cache_declined },
	{ "path_cache_queries_total", "Queries and tables asked of the SA.",
	  .of_cache = cache_queries },
};

static void gauge(struct page *page, const char *name, const char *help, uint64_t value)
{
	begin(page, name, help);
	sample(page, value, NULL);
}

static void write_daemon(struct page *page, const struct list *watches)
{
	const struct daemon *daemon = page->daemon;
	const struct pool *pool = &daemon->core.pool;
	bool healthy = !list_empty(watches);
	const struct watch *watch;

	begin(page, "build_info", "The version and the mode.");
	sample(page, 1, "version", GSAD_VERSION, "mode", daemon->subnet ? "soft" : "hardware",
	       NULL);
	list_for_each(watch, watches, link)
		healthy &= !failed_checks(page, watch);
	gauge(page, "healthy", "1 if there is a port, and none has a finding.", healthy);
	gauge(page, "pool_buffers", "Buffers allocated.", pool->size);
	gauge(page, "pool_used_buffers", "Buffers in use.", pool->in_use);
	gauge(page, "pool_peak_buffers", "Most buffers ever in use.", pool->peak);
	gauge(page, "pool_max_buffers", "MaxRecvBuffers.", pool->settings->max_buffers);
	if (daemon->attach)
		gauge(page, "clients", "Descriptors that attached programs have open.",
		      attach_client_count(daemon->attach));
}

static void write_port(const struct page *page, const struct family *family,
		       const struct port *port)
{
	const struct path_cache *cache = port_path_cache(page->daemon, port);

	if (family->of_port)
		family->of_port(page, port);
	else if (cache)
		sample(page, family->of_cache(cache), "port", port->name, NULL);
}

void metrics_write_page(const struct daemon *daemon, FILE *out)
{
	const struct list *watches = health_watches(daemon);
	struct page page = { .daemon = daemon, .out = out };
	const struct watch *watch;
	const struct port *port;

	write_daemon(&page, watches);
	for (const struct family *f = families; f < families + ARRAY_SIZE(families); f++) {
		begin(&page, f->name, f->help);
		if (f->of_watch)
			list_for_each(watch, watches, link)
				f->of_watch(&page, watch);
		else
			list_for_each(port, &daemon->ports, link)
				write_port(&page, f, port);
	}
}
