/*
 * A sweep visits the nodes that have changed, and those that a change brings into reach or takes
 * out of it. It writes to them directly, sends no SMP, and goes on in steps of little work.
 */
#pragma once

#include "graph.h"
#include "gsad/sa/sa.h"
#include "lids.h"
#include "repair.h"

/* From the least thorough to the most. */
enum sweep_kind {
	SWEEP_CHANGES,
	SWEEP_ALL,
	SWEEP_TAKE_OVER, /* from another SM: it also starts the SA, and has all register again */
	SWEEP_ADOPT,	 /* only learns the LIDs, and writes nothing */
};

/* Each node at most once. */
struct node_queue {
	uint32_t *indices, count;
	bool *has; /* by node index */
};

struct sweep {
	struct node_set *nodes;
	struct sm_view *sm;
	struct sa *sa;
	struct graph graph;
	struct repair repair;
	struct lids lids;
	struct node_queue changed; /* for the next sweep */

	enum sweep_kind kind;
	struct node_queue visited;
	uint32_t stage, next; /* the stage, and the place in `visited` */

	/* As the last sweep left them. */
	uint32_t graph_version;
	uint16_t first_switch, sm_lid, linear_top;
};

/* Also fills in @sm's routes and switches. Returns 0 or -ENOMEM, and needs sweep_destroy(). */
int sweep_init(struct sweep *sweep, struct node_set *nodes, struct sm_view *sm, struct sa *sa);
void sweep_destroy(struct sweep *sweep);

/* The next sweep must visit @node. */
void sweep_note(struct sweep *sweep, const struct node *node);

/* Drops any sweep that is under way; only one of all nodes may do that. */
void sweep_begin(struct sweep *sweep, enum sweep_kind kind);
/* Goes on for about @budget work. Returns the work that it did. */
uint32_t sweep_continue(struct sweep *sweep, uint32_t budget);
bool sweep_has_ended(const struct sweep *sweep);
