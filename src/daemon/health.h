/* The ports whose health is watched. */
#pragma once

#include "gsad/daemon/daemon.h"
#include "gsad/health/monitor.h"

/* It outlasts its device, since a device that has gone is a finding. */
struct watch {
	struct list link;
	struct watcher *watcher;
	char name[PORT_NAME_SIZE]; /* "mlx5_0/1", or on a soft subnet "h0:1"; not escaped */
	struct hw_id id;
	uint64_t node_guid;
	char description[NODE_DESCRIPTION_SIZE + 1];
	uint64_t logged; /* BIT(id) for each finding that the log knows of */
	struct monitor monitor;
};

void health_write_metrics(const struct list *watches, struct metrics_page *page);
