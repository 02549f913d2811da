/*
 * The page at /metrics/fabric. Each slice reads the watcher's record as it is then, and finds its
 * place in it by GUID, so a scrape copies no counters and no change can double a series.
 */
#pragma once

#include "gsad/io/metrics_page.h"
#include "gsad/watch/watch.h"

/* NULL without memory. @now is in ns since 1970. */
struct metrics_source *exporter_open(const struct watch *watch, uint64_t now);
