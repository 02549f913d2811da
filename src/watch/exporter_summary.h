/* The families of /metrics/fabric that are not about one port. */
#pragma once

#include "gsad/watch/exporter.h"

void exporter_write_summary(const struct watch *watch, uint64_t now, struct metrics_page *page);

/* The family of findings, and one item of a report's "findings" in it. */
void exporter_begin_findings(struct metrics_page *page);
void exporter_write_finding(const json_t *finding, const struct metrics_page *page);
