/* The Prometheus endpoint, on whose page each part writes its own families. */
#include <string.h>

#include "gsad/io/log.h"
#include "gsad/io/metrics_server.h"
#include "parts.h"

struct metrics {
	struct daemon *daemon;
	struct metrics_server server;
};

static void write_page(struct metrics_server *server, struct metrics_page *page)
{
	const struct daemon *daemon = container_of(server, struct metrics, server)->daemon;

	for (size_t i = 0; i < daemon->part_count; i++)
		if (daemon->parts[i].part->metrics)
			daemon->parts[i].part->metrics(daemon->parts[i].state, page);
}

static int start(void *state, struct daemon *daemon, struct error *error)
{
	const struct config_metrics *config = &daemon->config.metrics;
	struct metrics *metrics = state;
	int err;

	if (!config->enable)
		return 0;
	metrics->daemon = daemon;
	metrics->server.write = write_page;
	err = metrics_server_start(&metrics->server, &daemon->loop, config->address,
				   (uint16_t)config->port);
	if (err)
		return error_set(
			error, -err,
			"cannot serve metrics at %s port %u: %s; see [metrics] in gsa.conf",
			config->address, config->port, strerror(-err));
	log_info("serving %s", metrics->server.url);
	return 0;
}

static void stop(void *state)
{
	metrics_server_stop(&((struct metrics *)state)->server);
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
