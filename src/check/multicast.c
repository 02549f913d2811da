/*
 * Multicast trees that loop or miss a member. A switch sends a packet out of all the group's ports
 * but the one it came by, so the group's links must form a tree, and be in it at both their ends.
 * A member is a port that the SA lists, or that its switch sends the group to.
 */
#include <stdlib.h>

#include "checker.h"
#include "gsad/util/sets.h"

/* What all groups have of one kind of fault. Their trees share links, and so their causes. */
struct tally {
	uint32_t groups;
	uint16_t first_mlid, last_mlid;
	bool *ports; /* by channel */
};

struct judge {
	struct checker *checker;
	const struct route_graph *graph;
	struct tally loops, breaks, misses;
	struct fabric_member *members; /* by multicast LID */
	const struct fabric_node **switches;
	uint32_t switch_count;

	/* Of the group in hand. */
	uint16_t mlid;
	uint32_t *parts;  /* by node: switches that links in both directions tie together */
	uint32_t *served; /* by part: its members */
	uint32_t *exits;  /* the channels that it is sent out of */
	uint32_t exit_count;
};

static const struct channel *exit_at(const struct judge *judge, uint32_t index)
{
	return &judge->graph->channels[judge->exits[index]];
}

static bool sends(const struct judge *judge, const struct fabric_port *port)
{
	return fabric_multicasts(fabric_node_of(judge->graph->fabric, port), judge->mlid,
				 port->number);
}

static bool has_group(const struct fabric_node *node, uint16_t mlid)
{
	size_t entry = mlid - LID_MULTICAST_BASE, positions = fabric_mft_positions(node);

	for (size_t i = 0; entry < node->mft_size && i < positions; i++)
		if (node->mft[entry * positions + i])
			return true;
	return false;
}

static void find_exits(struct judge *judge)
{
	judge->exit_count = 0;
	for (uint32_t i = 0; i < judge->switch_count; i++) {
		const struct fabric_node *node = judge->switches[i];

		judge->parts[node->index] = node->index;
		judge->served[node->index] = 0;
		if (!has_group(node, judge->mlid))
			continue;
		fabric_for_each_port(port, node)
			if (sends(judge, port))
				judge->exits[judge->exit_count++] =
					route_channel(judge->graph, port);
	}
}

static void note(const struct judge *judge, struct tally *tally, const struct fabric_port *port)
{
	if (!checker_judges(judge->checker, port))
		return;
	if (!tally->groups)
		tally->first_mlid = judge->mlid;
	tally->groups += tally->last_mlid != judge->mlid;
	tally->last_mlid = judge->mlid;
	tally->ports[route_channel(judge->graph, port)] = true;
}

/* Those that carry the group both ways; or else those that bring it to a switch one way. */
static void join_links(struct judge *judge, bool both_ways)
{
	const struct fabric *fabric = judge->graph->fabric;

	for (uint32_t i = 0; i < judge->exit_count; i++) {
		const struct fabric_port *port = exit_at(judge, i)->port;

		if (exit_at(judge, i)->end != ROUTE_GOES_ON ||
		    sends(judge, fabric_peer(fabric, port)) != both_ways ||
		    !(both_ways ? fabric_starts_link(port)
				: has_group(&fabric->nodes[port->peer], judge->mlid)))
			continue;
		if (!sets_join(judge->parts, port->node, port->peer))
			note(judge, &judge->loops, port);
	}
}

static uint32_t part_of(const struct judge *judge, uint32_t node)
{
	return sets_find(judge->parts, node);
}

/* The part with the most members. */
static uint32_t find_trunk(struct judge *judge)
{
	uint32_t trunk = judge->switches[0]->index;

	for (uint32_t i = 0; i < judge->exit_count; i++) {
		uint32_t part = part_of(judge, exit_at(judge, i)->port->node);

		if (exit_at(judge, i)->end == ROUTE_STRAYS &&
		    ++judge->served[part] > judge->served[trunk])
			trunk = part;
	}
	return trunk;
}

/* Members that no working link reaches are another check's. */
static bool is_cut_off(const struct judge *judge, uint32_t node, uint32_t trunk)
{
	uint32_t part = part_of(judge, node);

	return part != trunk && judge->served[part] &&
	       judge->graph->islands[node] == judge->graph->islands[trunk];
}

static void find_cut_off(struct judge *judge)
{
	uint32_t trunk = find_trunk(judge);

	for (uint32_t i = 0; i < judge->exit_count; i++)
		if (exit_at(judge, i)->end == ROUTE_UNKNOWN)
			return; /* a silent switch may join the parts */
	for (uint32_t i = 0; i < judge->exit_count; i++) {
		const struct channel *exit = exit_at(judge, i);
		const struct fabric_port *peer = fabric_peer(judge->graph->fabric, exit->port);
		bool cut_off = is_cut_off(judge, exit->port->node, trunk);

		if (exit->end == ROUTE_STRAYS && cut_off)
			note(judge, &judge->misses, peer);
		else if (exit->end == ROUTE_DEAD_PORT && cut_off)
			note(judge, &judge->breaks, exit->port);
		else if (exit->end == ROUTE_GOES_ON && !sends(judge, peer) &&
			 (cut_off || is_cut_off(judge, exit->to, trunk)))
			note(judge, &judge->breaks, peer);
	}
}

/* A manager builds no tree for a single member. */
static void find_unserved(struct judge *judge, const struct fabric_member *members, size_t count)
{
	const struct route_graph *graph = judge->graph;

	for (size_t i = 0; count > 1 && i < count; i++) {
		const struct fabric_port *host = route_destination(graph, members[i].lid);
		const struct fabric_port *outlet;

		if (!route_is_host_port(graph, host))
			continue;
		outlet = fabric_peer(graph->fabric, host);
		if (!sends(judge, outlet) && checker_judges(judge->checker, host)) {
			note(judge, &judge->misses, host);
			note(judge, &judge->breaks, outlet);
		}
	}
}

static int compare_members(const void *first, const void *second)
{
	const struct fabric_member *a = first, *b = second;

	return a->mlid - b->mlid;
}

static void judge_groups(struct judge *judge, uint32_t mlid_end, bool whole)
{
	const struct fabric_member *member = judge->members;
	const struct fabric_member *end = member + judge->graph->fabric->member_count;

	for (judge->mlid = LID_MULTICAST_BASE; judge->mlid < mlid_end; judge->mlid++) {
		const struct fabric_member *first = member;

		while (member < end && member->mlid <= judge->mlid)
			member++;
		find_exits(judge);
		join_links(judge, true);
		if (whole) {
			find_cut_off(judge);
			find_unserved(judge, first, member - first);
		}
		join_links(judge, false);
	}
}

static struct finding *start_finding(struct checker *checker, const struct tally *tally,
				     const char *kind)
{
	struct finding *finding =
		checker_add(checker, SEVERITY_ERROR, kind, "the multicast tree of MLID 0x%04x",
			    tally->first_mlid);

	if (tally->groups > 1)
		finding_append(finding, ", like those of %u more,", tally->groups - 1);
	finding_advise(finding, SWEEP_ADVICE);
	return finding;
}

static void name_ports(const struct judge *judge, struct finding *finding,
		       const struct tally *tally)
{
	size_t first = finding ? finding->subjects.count : 0;

	for (uint32_t i = 0; i < judge->graph->channel_count; i++)
		if (tally->ports[i])
			checker_name_port(judge->checker, finding, judge->graph->channels[i].port);
	checker_list_subjects(judge->checker, finding, first);
}

/* Whether earlier errors explain every break. */
static bool are_explained(const struct judge *judge)
{
	for (uint32_t i = 0; i < judge->graph->channel_count; i++) {
		const struct channel *channel = &judge->graph->channels[i];
		const struct finding *cause =
			judge->breaks.ports[i] && channel->end == ROUTE_DEAD_PORT
				? checker_link_cause(judge->checker, channel->port)
				: NULL;

		if (judge->breaks.ports[i] && (!cause || cause->severity != SEVERITY_ERROR))
			return false;
	}
	return judge->breaks.groups;
}

static void report(const struct judge *judge)
{
	struct finding *finding;

	if (judge->loops.groups) {
		finding = start_finding(judge->checker, &judge->loops, "multicast-loop");
		finding_append(finding, " has a loop, which closes at ");
		name_ports(judge, finding, &judge->loops);
	}
	if (judge->misses.groups && !are_explained(judge)) {
		finding = start_finding(judge->checker, &judge->misses, "multicast-member");
		finding_append(finding, " misses ");
		name_ports(judge, finding, &judge->misses);
		finding_append(finding, judge->breaks.groups ? "; it stops at " : "");
		name_ports(judge, finding, &judge->breaks);
	}
}

/* Whether every switch's table is known, so that a tree that seems to stop does. */
static bool tables_are_whole(const struct fabric *fabric)
{
	for (uint32_t i = 0; i < fabric->gap_count; i++)
		if (fabric->gaps[i].part & (PART_MFT | PART_SWITCH_INFO))
			return false;
	return true;
}

static void judge_fabric(struct judge *judge)
{
	const struct fabric *fabric = judge->graph->fabric;
	uint32_t mlid_end = LID_MULTICAST_BASE;
	bool whole = tables_are_whole(fabric);

	fabric_for_each_node(node, fabric) {
		if (fabric_is_switch(node))
			judge->switches[judge->switch_count++] = node;
		mlid_end = MAX(mlid_end, LID_MULTICAST_BASE + (uint32_t)node->mft_size);
	}
	for (uint32_t i = 0; i < fabric->member_count; i++) {
		judge->members[i] = fabric->members[i];
		mlid_end = MAX(mlid_end, fabric->members[i].mlid + 1U);
	}
	qsort(judge->members, fabric->member_count, sizeof(*judge->members), compare_members);
	if (judge->switch_count)
		judge_groups(judge, MIN(mlid_end, LID_PERMISSIVE), whole);
	report(judge);
	if (!whole)
		checker_omit(judge->checker, "multicast members",
			     "some switch's table was not read");
	else if (!(fabric->have & PART_MEMBERS) && judge->checker->unmanaged)
		checker_omit(judge->checker, "multicast members", "there is no SA to list them");
	else if (judge->checker->input->watched)
		checker_omit(judge->checker, "multicast members",
			     "only ibquery check asks the SA for them");
	else if (!(fabric->have & PART_MEMBERS))
		checker_omit(judge->checker, "multicast members",
			     "the SA did not list them all; above 1,024 hosts that takes --smkey");
}

static void judge_multicast(struct checker *checker)
{
	size_t nodes = checker->fabric->node_count, channels = checker->survey.graph.channel_count;
	bool *ports = checker_alloc(checker, 3 * channels, sizeof(*ports));
	struct judge judge = {
		.checker = checker,
		.graph = &checker->survey.graph,
		.members = checker_alloc(checker, checker->fabric->member_count,
					 sizeof(*judge.members)),
		.switches = checker_alloc(checker, nodes, sizeof(*judge.switches)),
		.parts = checker_alloc(checker, nodes, sizeof(*judge.parts)),
		.served = checker_alloc(checker, nodes, sizeof(*judge.served)),
		.exits = checker_alloc(checker, channels, sizeof(*judge.exits)),
	};

	if (ports && judge.members && judge.switches && judge.parts && judge.served &&
	    judge.exits) {
		judge.loops.ports = ports;
		judge.breaks.ports = ports + channels;
		judge.misses.ports = ports + 2 * channels;
		judge_fabric(&judge);
	}
	free(ports);
	free(judge.members);
	free(judge.switches);
	free(judge.parts);
	free(judge.served);
	free(judge.exits);
}

const struct check check_multicast = {
	.name = "route",
	.part = "multicast",
	.needs = PART_MFT,
	.whole_fabric = true,
	.run = judge_multicast,
};
