#include "tree.h"

#include <stdlib.h>

#include "gsad/fabric/tiers.h"

#define ON_STACK UINT32_MAX

static bool is_chosen(const struct route_tree *tree, uint32_t node)
{
	return !tree->chosen || tree->chosen[node];
}

int route_tree_init(struct route_tree *tree, const struct route_graph *graph, const bool *chosen)
{
	size_t count = graph->fabric->node_count + 1;

	*tree = (struct route_tree){
		.graph = graph,
		.chosen = chosen,
		.branches = calloc(count, sizeof(*tree->branches)),
		.stack = calloc(count, sizeof(*tree->stack)),
		.leaves = calloc(count, sizeof(*tree->leaves)),
		.hosts = calloc(count, sizeof(*tree->hosts)),
		.places = calloc(count, sizeof(*tree->places)),
	};
	if (!tree->branches || !tree->stack || !tree->leaves || !tree->hosts || !tree->places)
		return -ENOMEM;
	fabric_for_each_node(node, graph->fabric)
		fabric_for_each_end_port(port, node)
			if (is_chosen(tree, node->index) && route_is_host_port(graph, port) &&
			    !tree->hosts[port->peer]++)
				tree->leaves[tree->leaf_count++] = port->peer;
	return 0;
}

void route_tree_free(struct route_tree *tree)
{
	free(tree->branches);
	free(tree->stack);
	free(tree->leaves);
	free(tree->hosts);
	free(tree->places);
}

static bool has_branch(const struct route_tree *tree, uint32_t node)
{
	return tree->places[node] < tree->count && tree->branches[tree->places[node]].node == node;
}

/* Follows the route from @leaf until it ends or meets the tree, and adds it from that end. */
static void add_route(struct route_tree *tree, uint32_t leaf, uint32_t outlet)
{
	const struct route_graph *graph = tree->graph;
	uint32_t node = leaf, depth = 0, parent = NO_PARENT;
	enum route_end end = ROUTE_GOES_ON;

	while (end == ROUTE_GOES_ON) {
		if (has_branch(tree, node)) {
			parent = tree->places[node];
			end = tree->branches[parent].end;
		} else if (tree->places[node] == ON_STACK) {
			end = ROUTE_LOOPS;
		} else {
			uint32_t exit = route_exit(graph, node, tree->lid);

			tree->places[node] = ON_STACK;
			tree->stack[depth++] = (struct branch){ .node = node, .exit = exit };
			end = route_outcome(graph, exit, outlet);
			node = graph->channels[exit].to;
		}
	}
	while (depth--) {
		node = tree->stack[depth].node;
		tree->branches[tree->count] = (struct branch){
			node, tree->stack[depth].exit, parent, leaf, tree->hosts[node], end,
		};
		parent = tree->places[node] = tree->count++;
	}
}

bool route_tree_next(struct route_tree *tree)
{
	const struct route_graph *graph = tree->graph;
	const struct fabric_port *target;

	do {
		if (tree->lid + 1U >= graph->lid_end)
			return false;
		target = route_destination(graph, ++tree->lid);
	} while (!target || !is_chosen(tree, target->node));

	tree->to_host = route_is_host_port(graph, target);
	tree->count = 0;
	for (uint32_t i = 0; i < tree->leaf_count; i++)
		add_route(tree, tree->leaves[i], graph->outlets[tree->lid]);
	if (tree->to_host)
		tree->branches[tree->places[target->peer]].sources--;
	return true;
}
