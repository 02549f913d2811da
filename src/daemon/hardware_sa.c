/* The SA's client on each InfiniBand port: the path cache, and Reports. */
#include "gsad/daemon/hardware.h"
#include "gsad/hw/sa_port.h"
#include "gsad/io/log.h"

/* For the SA's word that the subscriptions are withdrawn: three tries. */
#define LEAVING_TIME (3 * SECOND)

struct hardware_sa {
	struct daemon *daemon;
	struct path_service paths;
	struct timer deadline; /* runs while gsad is leaving */
};

struct served_port {
	struct hardware_sa *part;
	struct sa_port sa;
};

static void configure_port(void *state, const struct daemon_port *port, void *own)
{
	struct served_port *served = own;

	served->part = state;
	if (port->hw->id.link_layer == LINK_INFINIBAND && !timer_running(&served->part->deadline))
		sa_port_configure(&served->sa, &served->part->paths, port->hw, &port->config);
}

struct sa_port *hardware_sa_port(const struct daemon_port *port)
{
	struct served_port *served = daemon_port_state(port, &hardware_sa_part);

	return served && served->sa.client.port ? &served->sa : NULL;
}

static void close_port(void *state UNUSED, void *own)
{
	sa_port_close(&((struct served_port *)own)->sa);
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

static void add_cache_status(const struct daemon_port *port, const struct served_port *served,
			     json_t *status)
{
	const struct path_port *paths = &served->sa.paths;

	if (!paths->service) {
		status_add_class(status, "path_cache", false,
				 port->config.sa.cache ? served->part->paths.trouble.text
						       : "off; set Cache = yes in [sa]");
		return;
	}
	status_add_class(status, "path_cache", true, path_port_remark(paths));
	json_object_set_new(status, "path_cache", cache_json(&paths->cache));
}

static void add_port_status(const struct daemon_port *port, const void *own, json_t *status)
{
	const struct served_port *served = own;
	bool has_sa = served->sa.client.port;
	const char *reason =
		has_sa ? sa_port_why_no_reports(&served->sa) : "only InfiniBand has an SA";

	status_add_class(status, "sa_reports", !reason, reason ?: "");
	if (has_sa)
		add_cache_status(port, served, status);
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
	const struct path_port *port;

	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		metrics_family(page, families[i].name, families[i].help);
		list_for_each(port, &part->paths.ports, link)
			metrics_sample(page, families[i].value(&port->cache), "port",
				       port->hw->name, NULL);
	}
}

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	struct hardware_sa *part = state;

	part->daemon = daemon;
	path_service_init(&part->paths);
	return 0;
}

static bool is_withdrawing(const struct hardware_sa *part)
{
	const struct daemon_port *port;

	list_for_each(port, &part->daemon->ports, link) {
		const struct served_port *served = daemon_port_state(port, &hardware_sa_part);

		if (served && sa_subscription_is_withdrawing(&served->sa.subscription))
			return true;
	}
	return false;
}

static void withdrawn(struct sa_subscription *subscription)
{
	struct hardware_sa *part =
		container_of(subscription, struct served_port, sa.subscription)->part;

	if (!is_withdrawing(part))
		loop_stop(&part->daemon->loop);
}

static void give_up(struct timer *timer)
{
	log_warning(
		"the SA has not confirmed the end of a subscription, and may go on sending Reports");
	loop_stop(&container_of(timer, struct hardware_sa, deadline)->daemon->loop);
}

static void leave(void *state)
{
	struct hardware_sa *part = state;
	struct loop *loop = &part->daemon->loop;
	const struct daemon_port *port;

	list_for_each(port, &part->daemon->ports, link) {
		struct served_port *served = daemon_port_state(port, &hardware_sa_part);

		if (!served)
			continue;
		served->sa.subscription.withdrawn = withdrawn;
		sa_port_unsubscribe(&served->sa);
	}
	timer_start(&loop->timers, &part->deadline, LEAVING_TIME, give_up);
	if (is_withdrawing(part))
		loop_run(loop);
	timer_stop(&loop->timers, &part->deadline);
}

const struct daemon_part hardware_sa_part = {
	.name = "hardware SA client",
	.modes = MODE_HARDWARE,
	.state_size = sizeof(struct hardware_sa),
	.start = start,
	.leave = leave,
	.port = {
		.state_size = sizeof(struct served_port),
		.configure = configure_port,
		.close = close_port,
		.status = add_port_status,
	},
	.metrics = add_metrics,
};
