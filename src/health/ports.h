/* The list of a node's ports, with those that have gone. */
#pragma once

#include "gsad/health/node_health.h"

#define MAX_REMEMBERED_PORTS 1024

/* A stopped one at the end of the list, or NULL. */
struct monitor *monitor_create(struct node_health *node);
void monitor_destroy(struct monitor *monitor);

/* In node_health.c. */
void monitor_changed(struct monitor *monitor);
