/* What gsad does as a client of the SA on each InfiniBand port: the path cache, and Reports. */
#include <arpa/inet.h>

#include "gsad/daemon/hardware.h"
#include "gsad/hw/path_netlink.h"
#include "gsad/io/log.h"
#include "gsad/sa_client/path_cache.h"
#include "gsad/wire/notice.h"

/* A Report comes once for each subscription that covers it, and again if our answer is lost. */
#define REPEAT_WINDOW (2 * SECOND)

#define RIVAL_TEXT                                                                                \
	"another program, probably ibacm, answers the kernel's path requests too, and the first " \
	"answer counts; run \"systemctl disable --now ibacm.socket ibacm.service\""

struct sa_port {
	struct hardware_sa *part; /* NULL unless the port is InfiniBand */
	bool cache_wanted;
	struct sa_client client;
	struct path_cache cache;
	struct sa_registration reports;
	int report_refusal;
	uint8_t last_notice[NOTICE_SIZE];
	uint64_t last_notice_time;
};

struct hardware_sa {
	struct daemon *daemon;
	struct path_netlink netlink; /* open only while some port caches */
	struct error netlink_trouble;
	unsigned int caches;
};

static void describe_subject(const uint8_t *notice, char *text, size_t size)
{
	uint16_t trap = notice_trap_number(notice);

	if (trap >= UMAD_SM_GID_IN_SERVICE_TRAP && trap <= UMAD_SM_MGID_DESTROYED_TRAP)
		inet_ntop(AF_INET6, notice_gid_gid(notice), text, (socklen_t)size);
	else
		snprintf(text, size, "LID %u", notice_issuer_lid(notice));
}

static void log_report(struct sa_registration *registration, const uint8_t *notice)
{
	struct sa_port *sa = container_of(registration, struct sa_port, reports);
	uint64_t now = port_now(sa->client.port);
	char subject[INET6_ADDRSTRLEN];

	if (now - sa->last_notice_time < REPEAT_WINDOW &&
	    memcmp(notice, sa->last_notice, NOTICE_SIZE) == 0)
		return;
	memcpy(sa->last_notice, notice, NOTICE_SIZE);
	sa->last_notice_time = now;
	describe_subject(notice, subject, sizeof(subject));
	log_notice("%s: fabric report on %s: %s (trap %u)", sa->client.port->name, subject,
		   trap_text(notice_trap_number(notice)), notice_trap_number(notice));
}

static void subscription_answered(struct sa_registration *registration,
				  const struct sa_answer *answer)
{
	if (answer->error == -EREMOTEIO)
		log_warning("%s: the SA refuses to send Reports: %s",
			    container_of(registration, struct sa_port, reports)->client.port->name,
			    sa_answer_text(answer));
}

static void note_report_refusal(struct sa_port *sa, int err)
{
	if (err && err != sa->report_refusal)
		log_warning("%s: cannot take Reports: %s", sa->client.port->name,
			    claim_refusal(err));
	sa->report_refusal = err;
}

static void set_report_log(struct sa_port *sa, bool on)
{
	struct sa_request farewell = { 0 };
	struct sa_query query;

	if (!on) {
		/* One try: an SA that misses it gives up on us by itself. */
		sa_withdraw(&sa->reports, &farewell);
		sa_cancel(&farewell);
	} else if (!sa->reports.client) {
		sa->reports.report = log_report;
		sa->reports.answered = subscription_answered;
		sa_query_subscribe(&query, INFORM_ANY);
		note_report_refusal(sa, sa_register(&sa->client, &sa->reports, &query));
	}
}

/* NULL unless @port caches paths. */
static struct path_cache *cache_of(const struct daemon_port *port)
{
	struct sa_port *sa = daemon_port_state(port, &hardware_sa_part);

	return sa && sa->cache.client ? &sa->cache : NULL;
}

static void path_requested(struct path_netlink *netlink, const struct path_request *request)
{
	struct hardware_sa *part = container_of(netlink, struct hardware_sa, netlink);
	const struct daemon_port *port;

	list_for_each(port, &part->daemon->ports, link) {
		const struct hw_id *id = &port->hw->id;
		struct path_cache *cache = cache_of(port);

		if (!cache || id->number != request->port ||
		    strcmp(id->device, request->device) != 0)
			continue;
		path_cache_resolve(cache, &request->query, request->sequence);
		return;
	}
	path_netlink_answer(netlink, request->sequence, NULL);
}

static void path_answered(struct path_cache *cache, uint32_t token, const uint8_t *record)
{
	path_netlink_answer(&container_of(cache, struct sa_port, cache)->part->netlink, token,
			    record);
}

static int open_netlink(struct hardware_sa *part, struct error *error)
{
	int err;

	if (hw_is_attached())
		return error_set(error, ENODEV, "the kernel asks no paths of a soft subnet");
	err = path_netlink_open(&part->netlink, &part->daemon->loop, path_requested, error);
	if (err == -EPERM)
		error_format(error,
			     "answering the kernel needs CAP_NET_ADMIN; copy path-cache.conf into "
			     "/etc/systemd/system/gsad.service.d, as gsad(8) shows");
	if (!err && path_netlink_has_rival(&part->netlink))
		log_warning(RIVAL_TEXT);
	return err;
}

static void start_cache(struct sa_port *sa)
{
	struct hardware_sa *part = sa->part;

	if (!part->caches && open_netlink(part, &part->netlink_trouble)) {
		log_warning("%s: not caching paths: %s", sa->client.port->name,
			    part->netlink_trouble.text);
		return;
	}
	part->caches++;
	sa->cache.capacity = part->daemon->config.sa.cache_entries;
	sa->cache.answer = path_answered;
	path_cache_start(&sa->cache, &sa->client);
}

static void stop_cache(struct sa_port *sa)
{
	if (!sa->cache.client)
		return;
	path_cache_stop(&sa->cache);
	if (!--sa->part->caches)
		path_netlink_close(&sa->part->netlink);
}

static void configure_port(void *state, const struct daemon_port *port, void *own)
{
	const struct config_port *config = &port->config;
	struct sa_port *sa = own;

	if (port->hw->id.link_layer != LINK_INFINIBAND)
		return;
	if (!sa->part) {
		sa->part = state;
		sa_client_init(&sa->client, port->mads, port->hw->local);
	}
	sa->cache_wanted = config->sa.cache;
	if (config->sa.cache && !sa->cache.client)
		start_cache(sa);
	if (sa->cache.client) {
		sa->cache.lifetime = config->sa.cache_lifetime;
		note_report_refusal(sa, path_cache_subscribe(&sa->cache));
		path_cache_set_prefetch(&sa->cache, config->sa.prefetch);
	}
	set_report_log(sa, config->sa.log_reports);
	/* A port has one taker of Reports, and another program may want to be that. */
	if (list_empty(&sa->client.registrations))
		service_stop(&sa->client.reports);
}

static void close_port(void *state UNUSED, void *own)
{
	struct sa_port *sa = own;

	stop_cache(sa);
	set_report_log(sa, false);
	sa_client_close(&sa->client);
}

static json_t *cache_json(const struct path_cache *cache)
{
	const struct json_member members[] = {
		{ "entries", json_count(cache->by_key.count) },
		{ "requests", json_count(cache->stats.requests) },
		{ "hits", json_count(cache->stats.hits) },
		{ "declined", json_count(cache->stats.declined) },
		{ "queries", json_count(cache->stats.queries) },
	};

	return json_from(members);
}

static void add_cache_status(const struct sa_port *sa, json_t *status)
{
	const struct path_cache *cache = &sa->cache;
	const struct hardware_sa *part = sa->part;

	if (!cache->client) {
		status_add_class(status, "path_cache", false,
				 sa->cache_wanted ? part->netlink_trouble.text
						  : "off; set Cache = yes in [sa]");
		return;
	}
	status_add_class(status, "path_cache", true,
			 path_netlink_has_rival(&part->netlink) ? RIVAL_TEXT : "");
	json_object_set_new(status, "path_cache", cache_json(cache));
}

/* NULL if Reports are coming. */
static const char *why_no_reports(const struct sa_port *sa)
{
	if (sa->reports.accepted || sa->cache.departures.accepted)
		return NULL;
	if (sa->reports.client || sa->cache.departures.client)
		return "no SA has accepted the subscription yet";
	if (sa->report_refusal)
		return claim_refusal(sa->report_refusal);
	return "off; set LogReports = yes in [sa]";
}

static void add_port_status(const struct daemon_port *port UNUSED, const void *own, json_t *status)
{
	const struct sa_port *sa = own;
	const char *reason = sa->part ? why_no_reports(sa) : "only InfiniBand has an SA";

	status_add_class(status, "sa_reports", !reason, reason ? reason : "");
	if (sa->part)
		add_cache_status(sa, status);
	else
		status_add_class(status, "path_cache", false, reason);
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

static void add_metrics(void *state, struct metrics_page *page)
{
	static const struct {
		const char *name, *help;
		uint64_t (*value)(const struct path_cache *cache);
	} families[] = {
		{ "path_cache_entries", "Paths held.", cache_entries },
		{ "path_cache_requests_total", "Requests from the kernel.", cache_requests },
		{ "path_cache_hits_total", "Requests answered from an entry.", cache_hits },
		{ "path_cache_declined_total", "Requests left to the kernel.", cache_declined },
		{ "path_cache_queries_total", "Queries and tables asked of the SA.",
		  cache_queries },
	};
	const struct hardware_sa *part = state;
	const struct daemon_port *port;

	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		metrics_family(page, families[i].name, families[i].help);
		list_for_each(port, &part->daemon->ports, link)
			if (cache_of(port))
				metrics_sample(page, families[i].value(cache_of(port)), "port",
					       port->name, NULL);
	}
}

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	struct hardware_sa *part = state;

	part->daemon = daemon;
	return 0;
}

const struct daemon_part hardware_sa_part = {
	.name = "hardware SA client",
	.modes = MODE_HARDWARE,
	.state_size = sizeof(struct hardware_sa),
	.start = start,
	.port = {
		.state_size = sizeof(struct sa_port),
		.configure = configure_port,
		.close = close_port,
		.status = add_port_status,
	},
	.metrics = add_metrics,
};
