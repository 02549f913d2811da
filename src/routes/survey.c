#include "gsad/routes/survey.h"

#include <stdlib.h>

#include "gsad/util/array.h"
#include "tree.h"

struct surveyor {
	struct route_survey *survey;
	struct route_tree tree;
	struct map faults; /* by place */
	uint32_t host_lids;
};

/* The same, wherever routes enter the loop. */
static uint32_t lowest_of_loop(const struct route_tree *tree, const struct branch *root)
{
	const struct route_graph *graph = tree->graph;
	uint32_t exit = root->exit, lowest = exit;

	while ((exit = route_exit(graph, graph->channels[exit].to, tree->lid)) != root->exit)
		lowest = MIN(lowest, exit);
	return lowest;
}

static struct route_fault *fault_at(struct surveyor *surveyor, uint32_t channel, enum route_end end)
{
	struct route_survey *survey = surveyor->survey;
	uint64_t place = (uint64_t)end << 32 | channel;
	struct route_fault *fault = map_get(&surveyor->faults, place), **slot;

	if (fault)
		return fault;
	slot = array_append(survey->faults, survey->fault_count);
	if (!slot)
		return NULL;
	fault = *slot = calloc(1, sizeof(*fault));
	if (!fault || map_put(&surveyor->faults, place, fault))
		return NULL;
	*fault = (struct route_fault){ .end = end, .channel = channel };
	return fault;
}

static bool is_fault(const struct route_tree *tree, const struct branch *root)
{
	const struct route_graph *graph = tree->graph;
	uint32_t last_switch = graph->channels[graph->outlets[tree->lid]].port->node;

	if (root->end == ROUTE_ARRIVES || root->end == ROUTE_UNKNOWN)
		return false;
	/* Engines that route up and then down leave some switches out of a host's reach. */
	if (root->end == ROUTE_NO_ENTRY && !tree->to_host)
		return false;
	/* Where no working link leads, the tables are not to blame. */
	return graph->islands[root->node] == graph->islands[last_switch];
}

static int note_end(struct surveyor *surveyor, const struct branch *root)
{
	const struct route_tree *tree = &surveyor->tree;
	uint32_t routes = tree->to_host ? root->sources : 0;
	struct route_fault *fault;
	uint16_t *lid;

	surveyor->survey->ends[root->end] += routes;
	if (!is_fault(tree, root))
		return 0;
	fault = fault_at(surveyor,
			 root->end == ROUTE_LOOPS ? lowest_of_loop(tree, root) : root->exit,
			 root->end);
	lid = fault ? array_append(fault->lids, fault->lid_count) : NULL;
	if (!lid)
		return -ENOMEM;
	*lid = tree->lid;
	fault->routes += routes;
	return 0;
}

/* Hands the branch's routes on to its parent. */
static void note_use(struct surveyor *surveyor, const struct branch *branch)
{
	struct route_survey *survey = surveyor->survey;
	struct channel_use *use = &survey->use[branch->exit];
	struct branch *parent;
	uint32_t turn;

	use->routes += branch->sources;
	use->lids++;
	if (branch->parent == NO_PARENT)
		return;
	parent = &surveyor->tree.branches[branch->parent];
	parent->sources += branch->sources;
	if (branch->end != ROUTE_ARRIVES || parent->parent == NO_PARENT)
		return;
	turn = parent->exit - survey->graph.nodes[parent->node].first_channel;
	use->turns[turn / 64] |= BIT(turn % 64);
}

static int survey_tree(struct surveyor *surveyor)
{
	const struct route_tree *tree = &surveyor->tree;

	surveyor->host_lids += tree->to_host;
	for (uint32_t i = tree->count; i--;) {
		const struct branch *branch = &tree->branches[i];

		if (tree->to_host)
			note_use(surveyor, branch);
		if (branch->parent == NO_PARENT && note_end(surveyor, branch))
			return -ENOMEM;
	}
	return 0;
}

static void note_sender(struct surveyor *surveyor, const struct fabric_port *port)
{
	struct route_survey *survey = surveyor->survey;
	uint32_t routes = surveyor->host_lids;

	for (uint16_t lid = port->lid; route_destination(&survey->graph, lid) == port; lid++)
		routes--;
	survey->use[route_channel(&survey->graph, port)].routes = routes;
	survey->routes += routes;
	survey->host_ports++;
}

int route_survey_make(struct route_survey *survey, const struct fabric *fabric, const bool *chosen)
{
	struct surveyor surveyor = { .survey = survey };
	int err;

	*survey = (struct route_survey){ 0 };
	if (route_graph_init(&survey->graph, fabric))
		return -ENOMEM;
	survey->use = calloc(survey->graph.channel_count + 1, sizeof(*survey->use));
	err = survey->use ? route_tree_init(&surveyor.tree, &survey->graph, chosen) : -ENOMEM;
	while (!err && route_tree_next(&surveyor.tree))
		err = survey_tree(&surveyor);
	route_tree_free(&surveyor.tree);
	map_clear(&surveyor.faults);

	fabric_for_each_node(node, fabric)
		fabric_for_each_end_port(port, node)
			if (!err && (!chosen || chosen[node->index]) &&
			    route_is_host_port(&survey->graph, port))
				note_sender(&surveyor, port);
	return err;
}

void route_survey_free(struct route_survey *survey)
{
	for (uint32_t i = 0; i < survey->fault_count && survey->faults[i]; i++) {
		free(survey->faults[i]->lids);
		free(survey->faults[i]);
	}
	free(survey->faults);
	free(survey->use);
	route_graph_free(&survey->graph);
	*survey = (struct route_survey){ 0 };
}

uint64_t routes_on_link(const struct route_survey *survey, const struct fabric_port *port)
{
	const struct fabric_port *peer = fabric_peer(survey->graph.fabric, port);

	return route_use(survey, port)->routes + (peer ? route_use(survey, peer)->routes : 0);
}

uint32_t adaptive_switch_count(const struct fabric *fabric)
{
	uint32_t count = 0;

	fabric_for_each_node(node, fabric)
		count += node->adaptive;
	return count;
}
