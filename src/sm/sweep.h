/* The steps of a sweep. They write to the nodes directly, and send no SMP. */
#pragma once

#include "gsad/node/sm_view.h"

/* Room to work in, by node index. */
struct sweep {
	struct node_set *nodes;
	struct sm_view *sm;
	uint8_t *marks;
	struct node **stack;
	bool lid_taken[LID_UNICAST_MAX + 1];
};

/* Marks the switches that the SM can reach. */
void sweep_discover(struct sweep *sweep);

/* After that: whether the manager reaches an end port. */
bool sweep_reached(const struct sweep *sweep, const struct node_port *port);

/* Gives each end port that was reached a LID of its own, and rebuilds sm->by_lid. */
void sweep_assign_lids(struct sweep *sweep);

/* Points those ports at the manager, and activates the links between what was reached. */
void sweep_activate(struct sweep *sweep);

/* Repairs the routes to @lid that a manager wrote and that no longer work. Spoils the marks. */
void sweep_repair_routes(struct sweep *sweep, uint16_t lid);
