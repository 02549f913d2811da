/* Nodes that do not answer SMPs, though the link to them is up. */
#include "checker.h"

#define SMP_PARTS (PART_DESCRIPTION | PART_SWITCH_INFO | PART_PORT_INFO | PART_LFT | PART_PKEYS)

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

	for (uint32_t i = 0; i < fabric->gap_count; i++) {
		const struct fabric_gap *gap = &fabric->gaps[i];
		const struct fabric_node *node = &fabric->nodes[gap->node];

		if (is_behind_bad_cable(checker, node))
			continue;
		if (gap->part == PART_NODE_INFO)
			judge_dead_end(checker, gap, &switches);
		else if (gap->part & SMP_PARTS && gap->reason == GAP_NO_ANSWER &&
			 !checker_node_cause(checker, node))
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
