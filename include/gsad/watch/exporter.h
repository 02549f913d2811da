/*
 * The page at /metrics/fabric. Each slice reads the watcher's record as it is then, and finds its
 * place in it by GUID, so a scrape copies no counters and no change can double a series.
 */
#pragma once

#include "gsad/io/metrics_page.h"
#include "gsad/watch/watch.h"

/* The list of GUIDs, which scrapes that overlap share. */
struct scraped_nodes;

/*
 * NULL without memory.
 * *@latest starts as NULL, and outlasts all scrapes. @now is in ns since 1970.
 */
struct metrics_source *exporter_open(const struct watch *watch, struct scraped_nodes **latest,
				     uint64_t now);
