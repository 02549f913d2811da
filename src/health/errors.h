/* The counters that say that a link is bad, from each place that has them. */
#pragma once

#include "gsad/health/health.h"
#include "gsad/hw/scan.h"
#include "gsad/node/node.h"

/* The port's counters/, or on Ethernet its interface's statistics. */
void errors_from_sysfs(struct health *health, const struct hw_id *id, uint64_t now);

void errors_from_port_counters(struct health *health, const uint8_t *port_counters, uint64_t now);

void errors_from_soft_port(struct health *health, const struct node_port *port, uint64_t now);
