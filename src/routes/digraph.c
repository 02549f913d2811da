#include "digraph.h"

#include <errno.h>
#include <stdlib.h>

#include "gsad/util/array.h"
#include "gsad/util/macros.h"

#define NONE UINT32_MAX

/* A vertex in Tarjan's search for strongly connected components. */
struct visit {
	uint32_t order;	 /* from 1 on; 0 before the visit */
	uint32_t lowest; /* the earliest open vertex that it is known to reach */
	uint32_t parent;
	uint32_t next_target;
	uint32_t next_open; /* those that have no component yet form a stack */
};

struct search {
	struct digraph *graph;
	struct visit *visits;
	uint32_t visited, open;
};

int digraph_add(struct digraph *graph, uint32_t from, uint32_t to)
{
	struct arc *arc = array_append(graph->arcs, graph->arc_count);

	if (!arc)
		return -ENOMEM;
	*arc = (struct arc){ from, to };
	return 0;
}

static void sort_arcs(struct digraph *graph)
{
	for (uint32_t i = 0; i < graph->arc_count; i++)
		graph->first[graph->arcs[i].from]++;
	for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++)
		graph->first[vertex + 1] += graph->first[vertex];
	for (uint32_t i = graph->arc_count; i--;)
		graph->targets[--graph->first[graph->arcs[i].from]] = graph->arcs[i].to;
}

static uint32_t enter(struct search *search, uint32_t vertex, uint32_t parent)
{
	search->visited++;
	search->visits[vertex] = (struct visit){ search->visited, search->visited, parent,
						 search->graph->first[vertex], search->open };
	search->graph->components[vertex] = NONE;
	search->open = vertex;
	return vertex;
}

static uint32_t leave(struct search *search, uint32_t vertex)
{
	const struct visit *visit = &search->visits[vertex];

	if (visit->lowest < visit->order)
		search->visits[visit->parent].lowest =
			MIN(search->visits[visit->parent].lowest, visit->lowest);
	else
		for (; search->open != visit->next_open;
		     search->open = search->visits[search->open].next_open)
			search->graph->components[search->open] = vertex;
	return visit->parent;
}

/* Returns the vertex to go on from. There is no recursion, since paths may be very long. */
static uint32_t advance(struct search *search, uint32_t vertex)
{
	const struct digraph *graph = search->graph;
	struct visit *visit = &search->visits[vertex];
	uint32_t target;

	if (visit->next_target == graph->first[vertex + 1])
		return leave(search, vertex);
	target = graph->targets[visit->next_target++];
	if (!search->visits[target].order)
		return enter(search, target, vertex);
	if (graph->components[target] == NONE)
		visit->lowest = MIN(visit->lowest, search->visits[target].order);
	return vertex;
}

static int find_components(struct digraph *graph)
{
	struct search search = { graph, calloc(graph->vertex_count + 1, sizeof(struct visit)), 0,
				 NONE };

	if (!search.visits)
		return -ENOMEM;
	for (uint32_t root = 0; root < graph->vertex_count; root++)
		if (!search.visits[root].order)
			for (uint32_t vertex = enter(&search, root, NONE); vertex != NONE;)
				vertex = advance(&search, vertex);
	free(search.visits);
	return 0;
}

/* Searches breadth first until it is back at @start, which lies on a cycle. */
static void find_way_back(const struct digraph *graph, uint32_t start, uint32_t *queue,
			  uint32_t *before)
{
	uint32_t length = 1;

	for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++)
		before[vertex] = NONE;
	queue[0] = start;
	for (const uint32_t *from = queue; before[start] == NONE; from++) {
		for (uint32_t i = graph->first[*from]; i < graph->first[*from + 1]; i++) {
			if (before[graph->targets[i]] == NONE) {
				before[graph->targets[i]] = *from;
				queue[length++] = graph->targets[i];
			}
		}
	}
}

static int keep_shortest_cycle(struct digraph *graph, uint32_t start)
{
	uint32_t *before = calloc(graph->vertex_count + 1, sizeof(*before));
	uint32_t vertex = start;

	graph->cycle = calloc(graph->vertex_count + 1, sizeof(*graph->cycle));
	if (before && graph->cycle) {
		find_way_back(graph, start, graph->cycle, before);
		do
			graph->cycle_length++;
		while ((vertex = before[vertex]) != start);
		for (uint32_t i = graph->cycle_length; i--;)
			graph->cycle[i] = vertex = before[vertex];
	}
	free(before);
	return graph->cycle_length ? 0 : -ENOMEM;
}

int digraph_find_cycles(struct digraph *graph, uint32_t vertex_count)
{
	graph->vertex_count = vertex_count;
	graph->first = calloc(vertex_count + 1, sizeof(*graph->first));
	graph->targets = calloc(graph->arc_count + 1, sizeof(*graph->targets));
	graph->components = calloc(vertex_count + 1, sizeof(*graph->components));
	if (!graph->first || !graph->targets || !graph->components)
		return -ENOMEM;
	sort_arcs(graph);
	if (find_components(graph))
		return -ENOMEM;
	for (const struct arc *arc = graph->arcs; arc && arc < graph->arcs + graph->arc_count;
	     arc++)
		if (digraph_cycles_through(graph, arc->from, arc->to))
			return keep_shortest_cycle(graph, arc->from);
	return 0;
}

void digraph_free(struct digraph *graph)
{
	free(graph->arcs);
	free(graph->first);
	free(graph->targets);
	free(graph->components);
	free(graph->cycle);
	*graph = (struct digraph){ 0 };
}
