/*
 * The routes from all hosts to one LID. A switch has one way to it, so they form a tree, and each
 * switch is looked at once however many routes cross it.
 */
#pragma once

#include "gsad/routes/graph.h"

#define NO_PARENT UINT32_MAX

struct branch {
	uint32_t node;
	uint32_t exit;	    /* a channel */
	uint32_t parent;    /* the next switch's branch; none where the routes end */
	uint32_t leaf;	    /* a switch with hosts whose route comes this way */
	uint32_t sources;   /* the hosts on this switch that send */
	enum route_end end; /* in the end */
};

/* Routes that fail make trees of their own, rooted where they fail. */
struct route_tree {
	uint16_t lid;
	bool to_host;
	struct branch *branches; /* each after its parent */
	uint32_t count;

	const struct route_graph *graph;
	const bool *chosen;
	uint32_t *leaves, leaf_count;
	uint32_t *hosts;  /* by node: how many host ports it serves */
	uint32_t *places; /* by node: its branch; stale values are not cleared */
	struct branch *stack;
};

/*
 * @chosen, by node, leaves out all but the routes among those hosts; or it is NULL. Returns 0 or
 * -ENOMEM. Call route_tree_free() in any case.
 */
int route_tree_init(struct route_tree *tree, const struct route_graph *graph, const bool *chosen);
void route_tree_free(struct route_tree *tree);

/* Moves on to the next LID in use. False after the last. */
bool route_tree_next(struct route_tree *tree);
