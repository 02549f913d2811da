/* The health of soft nodes. Their links are read in place, so that no unasked MAD crosses one. */
#pragma once

#include "gsad/health/health.h"
#include "gsad/node/node.h"

/* All that a probe and the port's own counters would tell. */
void read_soft_link(struct health *health, const struct node_port *port, uint64_t now);

/*
 * Judges a node for which no record is kept. Its counters were 0 when the subnet started, @age
 * ago, so the windows reach back that far. Its ports are named as attached programs see them.
 */
void judge_soft_node(struct node *node, const struct config *config, uint64_t age, uint64_t now,
		     struct findings *findings);
