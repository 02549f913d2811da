/* What the baseline has and the fabric lacks: switches with all behind them, hosts, and links. */
#include <stdlib.h>

#include "checker.h"

static const char *advice_on_change(const struct checker *checker)
{
	return checker->input->watched
		       ? "see gsactl fabric events; if this is right, run gsactl fabric accept"
		       : "see ibquery diff; if this is right, take a new baseline";
}

/* Nodes of the baseline that went together. */
struct loss {
	const struct fabric_node **nodes;
	size_t count;
};

static bool is_gone(const struct checker *checker, uint32_t old_node)
{
	return !checker->baseline.became[old_node];
}

/* The port of today's fabric that a baseline's port was cabled to, or NULL. */
static const struct fabric_port *stump_of(const struct checker *checker,
					  const struct fabric_port *old)
{
	return match_port_after(&checker->baseline, fabric_peer(checker->baseline.before, old));
}

static bool has_stump(const struct checker *checker, const struct fabric_node *old)
{
	fabric_for_each_port(port, old)
		if (stump_of(checker, port))
			return true;
	return false;
}

static void spread(const struct checker *checker, struct loss *loss, bool *taken)
{
	for (size_t i = 0; i < loss->count; i++) {
		fabric_for_each_port(port, loss->nodes[i]) {
			if (!fabric_is_switch(loss->nodes[i]) || !port->peer_port ||
			    !is_gone(checker, port->peer) || taken[port->peer])
				continue;
			taken[port->peer] = true;
			loss->nodes[loss->count++] = &checker->baseline.before->nodes[port->peer];
		}
	}
}

struct stumps {
	size_t count, silent, recabled;
};

static struct stumps blame_stumps(struct checker *checker, struct finding *finding,
				  const struct loss *loss)
{
	struct stumps stumps = { 0 };

	for (size_t i = 0; i < loss->count; i++) {
		fabric_for_each_port(port, loss->nodes[i]) {
			const struct fabric_port *stump = stump_of(checker, port);

			if (!stump)
				continue;
			checker_name_port(checker, finding, stump);
			if (!stump->peer_port)
				checker_explain(checker, finding, stump);
			stumps.count++;
			stumps.silent += stump->silent;
			stumps.recabled += stump->peer_port != 0;
		}
	}
	return stumps;
}

/* A plan's finding may have the host already, but only by name. */
static void name_host(struct finding *finding, const struct fabric_node *host)
{
	const char *name = fabric_node_name(host);

	for (size_t i = 1; i < finding->subjects.count; i++)
		if (!finding->subjects.items[i].guid &&
		    !strcmp(finding->subjects.items[i].name, name))
			finding->subjects.items[i].guid = host->guid;
	finding_add_affected(finding, host->guid, WHOLE_NODE, name);
}

static void name_hosts(struct finding *finding, const struct loss *loss)
{
	for (size_t i = 1; fabric_is_switch(loss->nodes[0]) && i < loss->count; i++)
		if (fabric_is_host(loss->nodes[i]))
			name_host(finding, loss->nodes[i]);
}

/* The plan's finding, if it has missed all the same cables. */
static struct finding *reported_before(const struct checker *checker, const struct loss *loss)
{
	struct finding *cause = NULL;

	for (size_t i = 0; i < loss->count; i++) {
		fabric_for_each_port(port, loss->nodes[i]) {
			const struct fabric_port *stump = stump_of(checker, port);

			if (!stump)
				continue;
			cause = checker_port_cause(checker, stump);
			if (!cause || strcmp(cause->check, check_plan.name) != 0)
				return NULL;
		}
	}
	return cause;
}

static void name_lost(struct finding *finding, const struct loss *loss)
{
	bool hosts_alone = !fabric_is_switch(loss->nodes[0]);
	size_t others;

	for (size_t i = 0; i < loss->count; i++)
		if (hosts_alone || fabric_is_switch(loss->nodes[i]))
			checker_name_node(finding, loss->nodes[i]);
	name_hosts(finding, loss);
	others = finding->subjects.count - 1;
	if (others)
		finding_append(finding, ", and %zu more %s%s,", others,
			       hosts_alone ? "adapter" : "switch",
			       others == 1   ? ""
			       : hosts_alone ? "s"
					     : "es");
	finding->blame = hosts_alone ? BLAME_LOCAL : BLAME_FABRIC;
}

static void report_loss(struct checker *checker, const struct loss *loss)
{
	struct finding *finding = reported_before(checker, loss);
	struct stumps stumps;
	size_t first_stump;

	if (finding) {
		name_hosts(finding, loss);
		return;
	}
	finding =
		checker_add(checker, SEVERITY_ERROR, "gone", "%s", node_label(loss->nodes[0]).text);
	if (!finding)
		return;
	name_lost(finding, loss);
	first_stump = finding->subjects.count;
	stumps = blame_stumps(checker, finding, loss);
	if (stumps.silent) {
		finding->check = "silent";
		finding_append(finding, " does not answer, though the link is up at ");
		finding_advise(
			finding,
			"it hangs, or has another M_Key: look at its console, or restart it");
	} else if (stumps.recabled == stumps.count) {
		finding->severity = SEVERITY_WARNING;
		finding_append(finding, " is gone, and another node is at ");
		finding_advise(finding, "%s", advice_on_change(checker));
	} else {
		finding_append(finding, " is gone: the link is down at ");
		finding_advise(finding, "check its power, and then its cable%s",
			       plural(stumps.count));
	}
	checker_list_subjects(checker, finding, first_stump);
}

static void find_lost_switches(struct checker *checker, const struct fabric_node **nodes,
			       bool *taken)
{
	fabric_for_each_node(node, checker->baseline.before) {
		struct loss loss = { nodes, 1 };

		if (!fabric_is_switch(node) || !is_gone(checker, node->index) ||
		    taken[node->index] || !has_stump(checker, node))
			continue;
		taken[node->index] = true;
		nodes[0] = node;
		spread(checker, &loss, taken);
		report_loss(checker, &loss);
	}
}

static int compare_adapters(const void *first, const void *second)
{
	const struct fabric_node *a = *(const struct fabric_node *const *)first;
	const struct fabric_node *b = *(const struct fabric_node *const *)second;
	int order = strcmp(a->description, b->description);

	return order ? order : (int)a->index - (int)b->index;
}

static void find_lost_hosts(struct checker *checker, const struct fabric_node **nodes,
			    const bool *taken)
{
	struct loss loss;
	size_t count = 0;

	fabric_for_each_node(node, checker->baseline.before)
		if (fabric_is_host(node) && is_gone(checker, node->index) && !taken[node->index] &&
		    has_stump(checker, node))
			nodes[count++] = node;
	qsort(nodes, count, sizeof(struct fabric_node *), compare_adapters);
	for (size_t first = 0; first < count; first += loss.count) {
		loss = (struct loss){ &nodes[first], 1 };
		while (first + loss.count < count &&
		       nodes_share_host(nodes[first], nodes[first + loss.count]))
			loss.count++;
		report_loss(checker, &loss);
	}
}

static void report_moved(struct checker *checker, const struct fabric_port *left,
			 const struct fabric_port *moved)
{
	const struct fabric *fabric = checker->fabric;

	finding_advise(checker_report_link(checker, left, SEVERITY_WARNING, "moved",
					   "is down, and %s has moved from there to %s",
					   port_label(fabric, moved).text,
					   port_label(fabric, fabric_peer(fabric, moved)).text),
		       "%s", advice_on_change(checker));
}

/* Links that are up, but lead elsewhere, are gathered in *@recabled. */
static void judge_link(struct checker *checker, const struct fabric_port *old,
		       struct finding **recabled)
{
	const struct fabric_port *near = match_port_after(&checker->baseline, old);
	const struct fabric_port *far = stump_of(checker, old);
	struct finding *finding;

	if (!near || !far || near->silent || far->silent ||
	    fabric_peer(checker->fabric, near) == far || checker_port_cause(checker, near) ||
	    checker_port_cause(checker, far))
		return;
	if (near->peer_port && far->peer_port) {
		bool is_host = fabric_is_host(fabric_node_of(checker->fabric, far));

		checker_gather(checker, recabled, SEVERITY_WARNING, "recabled",
			       is_host ? far : near);
		return;
	}
	if (near->peer_port || far->peer_port) {
		report_moved(checker, near->peer_port ? far : near, near->peer_port ? near : far);
		return;
	}
	finding = checker_add(checker, SEVERITY_ERROR, "down",
			      "%s: is down, but was up in the baseline",
			      link_label(checker->baseline.before, old).text);
	checker_blame_link(checker, finding, near);
	checker_blame_link(checker, finding, far);
	finding_advise(finding, "reseat the cable at both ends, and replace it if that fails");
}

static void find_losses(struct checker *checker)
{
	const struct fabric *baseline = checker->input->baseline;
	const struct fabric_node **nodes;
	struct finding *recabled = NULL;
	bool *taken;

	if (!baseline) {
		checker_omit(checker, "what is gone", "it takes a baseline");
		return;
	}
	nodes = checker_alloc(checker, baseline->node_count, sizeof(struct fabric_node *));
	taken = checker_alloc(checker, baseline->node_count, sizeof(*taken));
	if (nodes && taken) {
		find_lost_switches(checker, nodes, taken);
		fabric_for_each_link(port, baseline)
			judge_link(checker, port, &recabled);
		checker_conclude(checker, recabled, "cabled to other ports than in the baseline");
		finding_advise(recabled, "%s", advice_on_change(checker));
		find_lost_hosts(checker, nodes, taken);
	}
	free(taken);
	free(nodes);
}

const struct check check_lost = {
	.name = "state",
	.run = find_losses,
};
