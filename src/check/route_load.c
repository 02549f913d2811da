/*
 * Leaves of a tree whose uplinks share the routes unevenly. Only uplinks that are as good as each
 * other are compared: those to switches that lie equally far from every leaf.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "checker.h"

/*
 * A link may carry this much of an even share, and then the routes to one more LID. What comes
 * down is chosen by many switches, each on its own, so on an irregular tree it varies more.
 */
#define TOLERATED_PERCENT_UP 150
#define TOLERATED_PERCENT_DOWN 250
#define FNV_PRIME UINT64_C(0x100000001b3)

struct judge {
	struct checker *checker;
	const struct route_graph *graph;
	uint64_t *positions; /* by node, once they are needed */
	uint32_t *distances, *queue;
};

/* Of some of a switch's uplinks, in one direction. */
struct share {
	const struct fabric_port *busiest; /* as its routes leave by it */
	uint64_t most, least, total;
	uint32_t links, tolerated_percent;
};

static void measure_distances(struct judge *judge, uint32_t start)
{
	const struct fabric *fabric = judge->graph->fabric;
	uint32_t length = 1;

	memset(judge->distances, 0, fabric->node_count * sizeof(*judge->distances));
	judge->distances[judge->queue[0] = start] = 1;
	for (const uint32_t *node = judge->queue; node < judge->queue + length; node++) {
		const struct route_node *from = &judge->graph->nodes[*node];
		const struct channel *channel = &judge->graph->channels[from->first_channel];

		for (unsigned int port = 1; port <= from->port_count; port++) {
			if (channel[port].end != ROUTE_GOES_ON ||
			    judge->distances[channel[port].to])
				continue;
			judge->distances[channel[port].to] = judge->distances[*node] + 1;
			judge->queue[length++] = channel[port].to;
		}
	}
}

/* A hash of how far the switch is from each one that hosts send from. Never 0. */
static uint64_t position_of(struct judge *judge, uint32_t node)
{
	const struct checker *checker = judge->checker;
	uint64_t hash = 1;

	if (judge->positions[node])
		return judge->positions[node];
	measure_distances(judge, node);
	fabric_for_each_node(host, checker->fabric)
		fabric_for_each_end_port(port, host)
			if (port->number && route_use(&checker->survey, port)->routes)
				hash = (hash ^ judge->distances[port->peer]) * FNV_PRIME;
	return judge->positions[node] = hash | 1;
}

static bool is_uplink(const struct judge *judge, const struct fabric_port *port)
{
	return tiers_leads_up(&judge->checker->tiers, port) &&
	       route_joins_switches(judge->graph, route_channel(judge->graph, port));
}

/* Of the uplinks that are as good as @like; or of all, if it is NULL. */
static struct share share_of(struct judge *judge, const struct fabric_node *node,
			     const struct fabric_port *like, bool upward)
{
	const struct checker *checker = judge->checker;
	struct share share = {
		.least = UINT64_MAX,
		.tolerated_percent = upward ? TOLERATED_PERCENT_UP : TOLERATED_PERCENT_DOWN,
	};

	fabric_for_each_port(port, node) {
		const struct fabric_port *exit = upward ? port : fabric_peer(checker->fabric, port);
		uint64_t routes;

		if (!is_uplink(judge, port) ||
		    (like && position_of(judge, port->peer) != position_of(judge, like->peer)))
			continue;
		routes = route_use(&checker->survey, exit)->routes;
		if (routes > share.most && !fabric_node_of(checker->fabric, exit)->adaptive) {
			share.most = routes;
			share.busiest = exit;
		}
		share.least = MIN(share.least, routes);
		share.total += routes;
		share.links++;
	}
	return share;
}

static bool is_uneven(const struct checker *checker, const struct share *share)
{
	uint64_t to_one_lid;

	if (!share->busiest || !checker_judges(checker, share->busiest))
		return false;
	to_one_lid = share->most / route_use(&checker->survey, share->busiest)->lids;
	return (share->most - to_one_lid) * share->links * 100 >
	       share->total * share->tolerated_percent;
}

static bool find_uneven(struct judge *judge, const struct fabric_node *node, bool upward,
			struct share *share)
{
	*share = share_of(judge, node, NULL, upward);
	if (!is_uneven(judge->checker, share))
		return false;
	*share = share_of(judge, node,
			  upward ? share->busiest
				 : fabric_peer(judge->graph->fabric, share->busiest),
			  upward);
	return is_uneven(judge->checker, share);
}

static struct finding *report(struct checker *checker, const struct fabric_node *node,
			      const struct share *share)
{
	struct finding *finding =
		checker_add(checker, SEVERITY_WARNING, "uneven",
			    "uneven load on the uplinks of %s: %s carries %" PRIu64
			    " routes, where an even share is %" PRIu64 " and the least is %" PRIu64,
			    node_label(node).text, port_label(checker->fabric, share->busiest).text,
			    share->most, share->total / share->links, share->least);

	finding_advise(finding,
		       "have the subnet manager route afresh, with an engine for fat trees "
		       "(ftree or updn); ibquery routes shows the load");
	return finding;
}

/* One manager routes them all, so they make one finding. */
static void judge_switches(struct judge *judge)
{
	struct checker *checker = judge->checker;
	struct finding *finding = NULL;
	struct share share;

	fabric_for_each_node(node, checker->fabric) {
		if (checker->tiers.level[node->index] != TIER_LEAF ||
		    (!find_uneven(judge, node, true, &share) &&
		     !find_uneven(judge, node, false, &share)))
			continue;
		if (!finding)
			finding = report(checker, node, &share);
		checker_name_node(finding, node);
	}
	if (finding && finding->subjects.count > 1) {
		finding_append(finding, "; likewise ");
		checker_list_subjects(checker, finding, 1);
	}
}

static void judge_load(struct checker *checker)
{
	const struct route_survey *survey = &checker->survey;
	size_t count = checker->fabric->node_count;
	struct judge judge = {
		.checker = checker,
		.graph = &survey->graph,
		.positions = checker_alloc(checker, count, sizeof(*judge.positions)),
		.distances = checker_alloc(checker, count, sizeof(*judge.distances)),
		.queue = checker_alloc(checker, count, sizeof(*judge.queue)),
	};

	if (survey->ends[ROUTE_ARRIVES] < survey->routes)
		checker_omit(checker, "load", "not all routes are known to arrive");
	else if (judge.positions && judge.distances && judge.queue)
		judge_switches(&judge);
	free(judge.positions);
	free(judge.distances);
	free(judge.queue);
}

const struct check check_route_load = {
	.name = "route",
	.part = "load",
	.needs = PART_LFT,
	.whole_fabric = true,
	.run = judge_load,
};
