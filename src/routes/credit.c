#include "gsad/routes/credit.h"

#include <stdlib.h>

#include "digraph.h"
#include "gsad/util/array.h"
#include "gsad/wire/packet.h"
#include "tree.h"

#define LANES (VL_MANAGEMENT + 1)

/* The channels as if all traffic took one VL, and the routes that lie on their cycles. */
struct feeders {
	const struct route_graph *graph;
	struct digraph turns;
	struct route_tree tree;
	bool *feeds; /* by branch of the tree */
};

struct questions {
	struct fabric_path **paths;
	uint32_t *count;
};

static int add_turns(struct digraph *turns, const struct route_survey *survey, uint32_t channel)
{
	uint32_t first = survey->graph.nodes[survey->graph.channels[channel].to].first_channel;

	for (uint32_t word = 0; word < TURN_WORDS; word++)
		for (uint64_t bits = survey->use[channel].turns[word]; bits; bits &= bits - 1)
			if (digraph_add(turns, channel, first + 64 * word + __builtin_ctzll(bits)))
				return -ENOMEM;
	return 0;
}

static int feeders_init(struct feeders *feeders, const struct route_survey *survey)
{
	const struct route_graph *graph = &survey->graph;
	int err;

	*feeders = (struct feeders){ .graph = graph,
				     .feeds = calloc(graph->fabric->node_count + 1, sizeof(bool)) };
	err = feeders->feeds ? route_tree_init(&feeders->tree, graph, NULL) : -ENOMEM;
	for (uint32_t channel = 0; !err && channel < graph->channel_count; channel++)
		err = add_turns(&feeders->turns, survey, channel);
	return err ?: digraph_find_cycles(&feeders->turns, graph->channel_count);
}

static void feeders_free(struct feeders *feeders)
{
	digraph_free(&feeders->turns);
	route_tree_free(&feeders->tree);
	free(feeders->feeds);
}

/* The channel that follows the branch's own, on a route that counts. */
static uint32_t exit_after(const struct route_tree *tree, const struct branch *branch)
{
	return tree->to_host && branch->end == ROUTE_ARRIVES && branch->parent != NO_PARENT
		       ? tree->branches[branch->parent].exit
		       : NO_CHANNEL;
}

/* Moves on to the next LID, and marks the switches whose route to it feeds a loop. */
static bool feeders_next(struct feeders *feeders)
{
	if (!route_tree_next(&feeders->tree))
		return false;
	for (uint32_t i = 0; i < feeders->tree.count; i++) {
		const struct branch *branch = &feeders->tree.branches[i];
		uint32_t next = exit_after(&feeders->tree, branch);

		feeders->feeds[i] = next != NO_CHANNEL &&
				    (feeders->feeds[branch->parent] ||
				     digraph_cycles_through(&feeders->turns, branch->exit, next));
	}
	return true;
}

static uint64_t count_feeders(struct feeders *feeders)
{
	uint64_t count = 0;

	while (feeders_next(feeders))
		for (uint32_t i = 0; i < feeders->tree.count; i++)
			count += feeders->feeds[i] ? feeders->tree.branches[i].sources : 0;
	return count;
}

/* For the first @limit hosts on the switch. */
static int ask_about_hosts(struct questions questions, const struct route_tree *tree, uint32_t leaf,
			   uint32_t limit)
{
	const struct fabric *fabric = tree->graph->fabric;

	fabric_for_each_port(port, &fabric->nodes[leaf]) {
		const struct fabric_port *host = fabric_peer(fabric, port);
		struct fabric_path *path;

		if (!limit || !route_is_host_port(tree->graph, host))
			continue;
		path = array_append(*questions.paths, *questions.count);
		if (!path)
			return -ENOMEM;
		*path = (struct fabric_path){ host->lid, tree->lid, SL_UNKNOWN };
		limit--;
	}
	return 0;
}

static int ask_about_all(struct questions questions, struct feeders *feeders)
{
	const struct route_tree *tree = &feeders->tree;
	int err = 0;

	while (!err && feeders_next(feeders))
		for (uint32_t i = 0; !err && i < tree->count; i++)
			if (feeders->feeds[i])
				err = ask_about_hosts(questions, tree, tree->branches[i].node,
						      tree->branches[i].sources);
	return err;
}

static int ask_about_one(struct questions questions, struct feeders *feeders)
{
	const struct digraph *turns = &feeders->turns;
	struct route_tree *tree = &feeders->tree;
	/* By channel: the one that follows it in the loop, until a route for that turn is found. */
	uint32_t *wanted = calloc(turns->vertex_count + 1, sizeof(*wanted));
	uint32_t left = turns->cycle_length;
	int err = wanted ? 0 : -ENOMEM;

	for (uint32_t i = 0; !err && i < left; i++)
		wanted[turns->cycle[i]] = turns->cycle[(i + 1) % left];
	while (!err && left && route_tree_next(tree)) {
		for (const struct branch *branch = tree->branches;
		     !err && branch < tree->branches + tree->count; branch++) {
			if (!wanted[branch->exit] ||
			    wanted[branch->exit] != exit_after(tree, branch))
				continue;
			wanted[branch->exit] = 0;
			left--;
			err = ask_about_hosts(questions, tree, branch->leaf, 1);
		}
	}
	free(wanted);
	return err;
}

int credit_loop_questions(const struct route_survey *survey, enum credit_evidence evidence,
			  struct fabric_path **paths, uint32_t *count)
{
	const struct questions questions = { paths, count };
	struct feeders feeders;
	int err = feeders_init(&feeders, survey);

	if (!err)
		err = evidence == EVIDENCE_OF_ONE ? ask_about_one(questions, &feeders)
						  : ask_about_all(questions, &feeders);
	feeders_free(&feeders);
	return err;
}

/* The same turns, on the VLs that the known SLs give them. */
struct lanes {
	struct digraph turns;
	struct map seen; /* many routes take each turn */
	uint64_t routes; /* that feed a loop on one VL, and whose VLs are all known */
};

static int add_lane_turn(struct lanes *lanes, uint32_t from, uint32_t to)
{
	uint64_t key = (uint64_t)from << 32 | to;

	if (map_get(&lanes->seen, key))
		return 0;
	return map_put(&lanes->seen, key, lanes) ?: digraph_add(&lanes->turns, from, to);
}

static bool arrives(struct route_walk *walk)
{
	while (route_walk_next(walk))
		;
	return walk->end == ROUTE_ARRIVES;
}

/* A channel and its VL as one number; NO_CHANNEL if the table was not read. */
static uint32_t lane_of(const struct route_walk *walk, uint8_t sl)
{
	if (!(walk->exit->have & PART_SL2VL))
		return NO_CHANNEL;
	return walk->channel * LANES + fabric_port_vl(walk->exit, walk->entry, sl);
}

static int add_route(struct lanes *lanes, const struct digraph *turns, struct route_walk *walk,
		     uint8_t sl)
{
	uint32_t channel = walk->channel, lane = NO_CHANNEL;
	bool feeds = false, known = true, dropped = false;

	while (route_walk_next(walk)) {
		uint32_t next = lane_of(walk, sl);

		dropped |= next != NO_CHANNEL && next % LANES == VL_MANAGEMENT;
		if (digraph_cycles_through(turns, channel, walk->channel)) {
			feeds = true;
			if (lane == NO_CHANNEL || next == NO_CHANNEL)
				known = false;
			else if (!dropped && add_lane_turn(lanes, lane, next))
				return -ENOMEM;
		}
		channel = walk->channel;
		lane = next;
	}
	lanes->routes += feeds && known;
	return 0;
}

static int add_path(struct lanes *lanes, const struct feeders *feeders,
		    const struct fabric_path *path)
{
	const struct route_graph *graph = feeders->graph;
	const struct fabric_port *from = route_destination(graph, path->slid);
	const struct fabric_port *to = route_destination(graph, path->dlid);
	struct route_walk walk;

	if (path->sl == SL_UNKNOWN || !route_is_host_port(graph, from) ||
	    !route_is_host_port(graph, to))
		return 0;
	route_walk_start(&walk, graph, from, to, path->dlid);
	if (!arrives(&walk))
		return 0;
	route_walk_start(&walk, graph, from, to, path->dlid);
	return add_route(lanes, &feeders->turns, &walk, path->sl);
}

static int keep_loop(struct credit_loop *loop, const struct route_graph *graph,
		     const struct digraph *turns, enum credit_verdict verdict)
{
	uint32_t lanes = verdict == CREDIT_LOOP_CERTAIN ? LANES : 1, first = 0;

	loop->hops = calloc(turns->cycle_length, sizeof(*loop->hops));
	if (!loop->hops)
		return -ENOMEM;
	loop->verdict = verdict;
	loop->hop_count = turns->cycle_length;
	/* The same start, whichever routes showed it. */
	for (uint32_t i = 1; i < loop->hop_count; i++)
		first = turns->cycle[i] < turns->cycle[first] ? i : first;
	for (uint32_t i = 0; i < loop->hop_count; i++) {
		uint32_t lane = turns->cycle[(first + i) % loop->hop_count];

		loop->hops[i] = (struct credit_hop){ graph->channels[lane / lanes].port,
						     (uint8_t)(lane % lanes) };
	}
	return 0;
}

static int judge_lanes(struct credit_loop *loop, struct feeders *feeders, struct lanes *lanes)
{
	const struct route_graph *graph = feeders->graph;
	const struct fabric *fabric = graph->fabric;

	for (uint32_t i = 0; i < fabric->path_count; i++)
		if (add_path(lanes, feeders, &fabric->paths[i]))
			return -ENOMEM;
	if (digraph_find_cycles(&lanes->turns, graph->channel_count * LANES))
		return -ENOMEM;
	if (lanes->turns.cycle_length)
		return keep_loop(loop, graph, &lanes->turns, CREDIT_LOOP_CERTAIN);
	loop->routes = count_feeders(feeders);
	loop->known_routes = lanes->routes;
	if (loop->known_routes < loop->routes)
		return keep_loop(loop, graph, &feeders->turns, CREDIT_LOOP_POSSIBLE);
	return 0;
}

int credit_loop_find(const struct route_survey *survey, struct credit_loop *loop)
{
	struct lanes lanes = { 0 };
	struct feeders feeders;
	int err = feeders_init(&feeders, survey);

	*loop = (struct credit_loop){ 0 };
	if (!err && feeders.turns.cycle_length)
		err = judge_lanes(loop, &feeders, &lanes);
	digraph_free(&lanes.turns);
	map_clear(&lanes.seen);
	feeders_free(&feeders);
	return err;
}
