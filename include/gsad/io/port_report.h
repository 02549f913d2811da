/* A port's queues and counts, and the pool's, as JSON and as metrics. */
#pragma once

#include "gsad/core/port.h"
#include "gsad/io/json.h"
#include "gsad/io/metrics_page.h"

json_t *pool_json(const struct pool *pool);
json_t *port_queues_json(const struct port *port);
/* The queues, and what was received, sent and dropped. */
json_t *port_stats_json(const struct port *port);

struct port_family {
	const char *name, *help;
	void (*sample)(const struct metrics_page *page, const struct port *port);
};

extern const struct port_family port_families[]; /* ends with a zeroed row */

void pool_write_metrics(const struct pool *pool, struct metrics_page *page);
