/* The Prometheus endpoint, on whose page each part writes its own families. */
#include <string.h>

#include "gsad/daemon/watch.h"
#include "gsad/io/clock.h"
#include "gsad/io/log.h"
#include "gsad/io/metrics_server.h"
#include "gsad/watch/exporter.h"
#include "parts.h"

#define RETRY_INTERVAL (2 * SECOND)

struct metrics {
	struct daemon *daemon;
	struct metrics_server server;
	struct timer retry;
	struct scraped_nodes *scraped_nodes;
};

static void write_page(struct metrics_server *server, struct metrics_page *page)
{
	const struct daemon *daemon = container_of(server, struct metrics, server)->daemon;

	for (size_t i = 0; i < daemon->part_count; i++)
		if (daemon->parts[i].part->metrics)
			daemon->parts[i].part->metrics(daemon->parts[i].state, page);
}

static int open_fabric(struct metrics_server *server, struct metrics_source **source)
{
	struct metrics *metrics = container_of(server, struct metrics, server);
	const struct watch *watch = daemon_watch(metrics->daemon);

	if (!watch)
		return -ENOENT;
	*source = exporter_open(watch, &metrics->scraped_nodes, wall_clock());
	return *source ? 0 : -ENOMEM;
}

static int listen_for_scrapes(struct metrics *metrics, struct error *error)
{
	const struct config_metrics *config = &metrics->daemon->config.metrics;
	int err;

	metrics->server.write = write_page;
	metrics->server.open_fabric = open_fabric;
	err = metrics_server_start(&metrics->server, &metrics->daemon->loop, config->address,
				   (uint16_t)config->port);
	if (!err) {
		log_info("serving %s", metrics->server.url);
		return 0;
	}
	metrics_server_stop(&metrics->server);
	memset(&metrics->server, 0, sizeof(metrics->server));
	return error_set(error, -err,
			 "cannot serve metrics at %s port %u: %s; see [metrics] in gsa.conf",
			 config->address, config->port, strerror(-err));
}

static void try_again(struct timer *timer)
{
	struct metrics *metrics = container_of(timer, struct metrics, retry);
	struct error told_before;

	if (listen_for_scrapes(metrics, &told_before))
		timer_start(&metrics->daemon->loop.timers, timer, RETRY_INTERVAL, try_again);
}

/* A node needs its health and its paths more than its metrics, so there the service carries on. */
static int start(void *state, struct daemon *daemon, struct error *error)
{
	struct metrics *metrics = state;
	int err;

	metrics->daemon = daemon;
	err = daemon->config.metrics.enable ? listen_for_scrapes(metrics, error) : 0;
	if (!err || daemon->subnet)
		return err;
	log_error("%s; carrying on without them until that works", error->text);
	timer_start(&daemon->loop.timers, &metrics->retry, RETRY_INTERVAL, try_again);
	return 0;
}

static void stop(void *state)
{
	struct metrics *metrics = state;

	if (timer_running(&metrics->retry))
		timer_stop(&metrics->daemon->loop.timers, &metrics->retry);
	metrics_server_stop(&metrics->server);
}

static void add_status(void *state, json_t *status)
{
	const char *url = ((const struct metrics *)state)->server.url;

	if (*url)
		json_object_set_new(status, "metrics", json_string(url));
}

const struct daemon_part metrics_part = {
	.name = "metrics",
	.modes = MODE_ANY,
	.state_size = sizeof(struct metrics),
	.start = start,
	.stop = stop,
	.status = add_status,
};
