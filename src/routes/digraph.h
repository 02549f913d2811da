/* Cycles in a directed graph, whose vertices are numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct arc {
	uint32_t from, to;
};

/* A zeroed one is empty. What returns an int gives 0 or -ENOMEM. */
struct digraph {
	struct arc *arcs;
	uint32_t arc_count;

	/* After digraph_find_cycles(). */
	uint32_t vertex_count;
	uint32_t *first;      /* by vertex, and one more: where its targets start */
	uint32_t *targets;    /* of the arcs */
	uint32_t *components; /* by vertex: the same for those that can reach each other */
	uint32_t *cycle;      /* the vertices of a short one, in order */
	uint32_t cycle_length;
};

int digraph_add(struct digraph *graph, uint32_t from, uint32_t to);

/* Once, after the last arc. No arc may lead from a vertex to itself. */
int digraph_find_cycles(struct digraph *graph, uint32_t vertex_count);

/* Whether the arc between these lies on a cycle. */
static inline bool digraph_cycles_through(const struct digraph *graph, uint32_t from, uint32_t to)
{
	return graph->components[from] == graph->components[to];
}

void digraph_free(struct digraph *graph);
