/* Nodes that do not answer SMPs, though the link to them is up. */
#include <inttypes.h>

#include "checker.h"
#include "gsad/check/verdict.h"

#define SMP_PARTS (PART_DESCRIPTION | PART_SWITCH_INFO | PART_PORT_INFO | PART_LFT | PART_PKEYS)
/* One request that gets no answer has been lost several times. */
#define TELLING_ERRORS 3

static const char advice[] = "it hangs, or has another M_Key: look at its console, or restart it";

/* Whether a cable with errors lies on the directed route to @node. */
static bool is_behind_bad_cable(const struct checker *checker, const struct fabric_node *node)
{
	for (int hops = 0; node->entry_port && hops < DR_PATH_MAX_HOPS; hops++) {
		const struct fabric_port *entry = &node->ports[node->entry_port];
		const struct finding *cause = checker_port_cause(checker, entry);

		if (cause && cause->counter)
			return true;
		if (!entry->peer_port)
			break;
		node = &checker->fabric->nodes[entry->peer];
	}
	return false;
}

static bool shows_lost_request(const struct fabric_gap *gap)
{
	return gap->part & SMP_PARTS && gap->reason == GAP_NO_ANSWER;
}

static uint64_t damaged_packets(const struct fabric_port *port)
{
	return port && port->counters ? port->counters->values[COUNTER_RCV_ERRORS] : 0;
}

/* The port that received the most damaged packets on the directed route to @node, or NULL. */
static const struct fabric_port *worst_on_route(const struct fabric *fabric,
						const struct fabric_node *node)
{
	const struct fabric_port *worst = NULL;

	for (int hops = 0; node->entry_port && hops < DR_PATH_MAX_HOPS; hops++) {
		const struct fabric_port *entry = &node->ports[node->entry_port];
		const struct fabric_port *ends[] = { entry, fabric_peer(fabric, entry) };

		if (!ends[1])
			break;
		for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
			if (damaged_packets(ends[i]) > damaged_packets(worst))
				worst = ends[i];
		node = &fabric->nodes[entry->peer];
	}
	return worst;
}

/* A few errors are no finding by themselves, but they are where requests get lost behind them. */
static void blame_lossy_cable(struct checker *checker, const struct fabric_node *node)
{
	const struct fabric_port *port = worst_on_route(checker->fabric, node);
	struct finding *finding;

	if (damaged_packets(port) < TELLING_ERRORS || is_behind_bad_cable(checker, node))
		return;
	finding = checker_report_link(checker, port, SEVERITY_ERROR, NULL,
				      "loses requests, and %s has %s %" PRIu64,
				      port_label(checker->fabric, port).text,
				      counter_name(COUNTER_RCV_ERRORS), damaged_packets(port));
	if (!finding)
		return;
	finding->check = check_errors.name;
	finding->counter = counter_table[COUNTER_RCV_ERRORS].name;
	finding_advise(finding, "%s", cause_advice(CAUSE_CABLE));
}

/* A silent switch shows at each of its neighbours, and nothing says that it is the same one. */
static void judge_dead_end(struct checker *checker, const struct fabric_gap *gap,
			   struct finding **switches)
{
	const struct fabric_port *port = fabric_port_at(checker->fabric, gap->node, gap->port);
	const struct finding *cause = checker_link_cause(checker, port);

	if (gap->reason == GAP_TOO_FAR || gap->reason == GAP_TOO_MANY ||
	    gap->reason == GAP_OVER_BUDGET)
		checker_omit(checker, "part of the fabric", fabric_gap_reason(gap));
	else if (cause && cause->severity == SEVERITY_ERROR)
		return;
	else if (port->peer_port)
		finding_advise(
			checker_report_link(checker, port, SEVERITY_ERROR, NULL, "loses requests"),
			"reseat the cable, and replace it if that fails");
	else if (tiers_faces_switch(&checker->tiers, port))
		checker_gather_link(checker, switches, SEVERITY_ERROR, NULL, port);
	else
		finding_advise(
			checker_report_link(checker, port, SEVERITY_ERROR, NULL,
					    "the link is up, but the node there is silent (%s)",
					    fabric_gap_reason(gap)),
			advice);
}

static void find_silent_nodes(struct checker *checker)
{
	const struct fabric *fabric = checker->fabric;
	struct finding *switches = NULL, *fitful = NULL;

	for (uint32_t i = 0; i < fabric->gap_count; i++)
		if (shows_lost_request(&fabric->gaps[i]))
			blame_lossy_cable(checker, &fabric->nodes[fabric->gaps[i].node]);
	for (uint32_t i = 0; i < fabric->gap_count; i++) {
		const struct fabric_gap *gap = &fabric->gaps[i];
		const struct fabric_node *node = &fabric->nodes[gap->node];

		if (is_behind_bad_cable(checker, node))
			continue;
		if (gap->part == PART_NODE_INFO)
			judge_dead_end(checker, gap, &switches);
		else if (shows_lost_request(gap) && !checker_node_cause(checker, node))
			checker_gather_link(checker, &fitful, SEVERITY_ERROR, "fitful",
					    &node->ports[0]);
	}
	checker_conclude(checker, switches, "the link is up, but the switch there is silent");
	finding_advise(switches, advice);
	checker_conclude(checker, fitful, "answered some requests, but not all");
	finding_advise(fitful, "check again with a longer -t; look for a lossy cable on the way");
}

const struct check check_silent = {
	.name = "silent",
	.needs = PART_PORT_INFO,
	.run = find_silent_nodes,
};
