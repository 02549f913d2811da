/*
 * Switches with fewer uplinks than the others of their pod. The comparison also tells which two
 * ports that went down are the ends of one cable.
 */
#include <stdlib.h>

#include "checker.h"

struct member {
	const struct fabric_node *node;
	uint32_t pod;
	unsigned int uplinks, downlinks;
	const struct member *model; /* one with the usual number, if this has fewer */
};

static struct member measure(const struct checker *checker, const struct fabric_node *node)
{
	struct member member = { .node = node, .pod = checker->tiers.pod[node->index] };

	fabric_for_each_port(port, node) {
		if (tiers_leads_up(&checker->tiers, port))
			member.uplinks++;
		else
			member.downlinks += port->peer_port != 0;
	}
	return member;
}

/* By pod, and the most uplinks first. */
static int compare_members(const void *first, const void *second)
{
	const struct member *a = first, *b = second;

	if (a->pod != b->pod)
		return a->pod < b->pod ? -1 : 1;
	if (a->uplinks != b->uplinks)
		return a->uplinks > b->uplinks ? -1 : 1;
	return (int)a->node->index - (int)b->node->index;
}

static unsigned int count_links(const struct fabric_node *node, uint32_t peer)
{
	unsigned int count = 0;

	fabric_for_each_port(port, node)
		count += port->peer_port && port->peer == peer;
	return count;
}

/* Whether @port shows that it had a switch at its other end. */
static bool is_stump(const struct checker *checker, const struct fabric_port *port)
{
	return !port->peer_port && tiers_faces_switch(&checker->tiers, port) &&
	       (fabric_port_went_down(port) || checker_port_cause(checker, port));
}

static bool has_stump(const struct checker *checker, const struct fabric_node *node)
{
	fabric_for_each_port(port, node)
		if (is_stump(checker, port))
			return true;
	return false;
}

/*
 * A few hosts on a few uplinks, such as a rack of servers beside the compute racks, are meant so.
 */
static bool falls_short(const struct checker *checker, const struct member *member,
			const struct member *model)
{
	if (member->uplinks >= model->uplinks)
		return false;
	return has_stump(checker, member->node) || 2 * member->downlinks > model->downlinks ||
	       (member->downlinks && 2 * member->uplinks >= model->uplinks);
}

/* The commonest number is the usual one, and of two as common the higher. */
static void choose_models(const struct checker *checker, struct member *members, size_t count)
{
	const struct member *model = NULL;
	size_t model_count = 0, length;

	for (size_t first = 0; first < count; first += length) {
		struct member *run = &members[first];

		length = 1;
		while (first + length < count && run[length].pod == run->pod &&
		       run[length].uplinks == run->uplinks)
			length++;
		if (!model || model->pod != run->pod || length > model_count) {
			model = run;
			model_count = length;
		}
		for (size_t i = 0; i < length; i++)
			run[i].model = falls_short(checker, &run[i], model) ? model : NULL;
	}
}

/* The first of the model's links to each parent to which @member has fewer. */
static bool is_lacking(const struct checker *checker, const struct member *member,
		       const struct fabric_port *link)
{
	if (!tiers_leads_up(&checker->tiers, link))
		return false;
	for (const struct fabric_port *port = link - link->number + 1; port < link; port++)
		if (port->peer_port && port->peer == link->peer)
			return false;
	return count_links(member->node, link->peer) < count_links(member->model->node, link->peer);
}

/* A switch usually hangs on the same port of each of its parents. */
static bool hangs_on(const struct fabric_node *node, uint8_t number, const struct tiers *tiers)
{
	fabric_for_each_port(port, node)
		if (tiers_leads_up(tiers, port) && port->peer_port == number)
			return true;
	return false;
}

struct stumps {
	const struct fabric_port *ports[2 * NODE_MAX_PORTS];
	size_t count;
};

static void add_stumps_of_parent(const struct checker *checker, const struct member *member,
				 const struct fabric_node *parent, struct stumps *stumps)
{
	const struct fabric_port *only = NULL;
	size_t before = stumps->count, count = 0;

	fabric_for_each_port(port, parent) {
		if (!is_stump(checker, port) || stumps->count == ARRAY_SIZE(stumps->ports))
			continue;
		only = count++ ? NULL : port;
		if (hangs_on(member->node, port->number, &checker->tiers))
			stumps->ports[stumps->count++] = port;
	}
	if (only && stumps->count == before)
		stumps->ports[stumps->count++] = only;
}

static void find_stumps(const struct checker *checker, const struct member *member,
			struct stumps *stumps)
{
	stumps->count = 0;
	fabric_for_each_port(port, member->node)
		if (is_stump(checker, port) &&
		    (port->number > member->model->node->port_count ||
		     checker->tiers.level[port->node] == TIER_LEAF ||
		     tiers_leads_up(&checker->tiers, &member->model->node->ports[port->number])))
			stumps->ports[stumps->count++] = port;
	fabric_for_each_port(link, member->model->node)
		if (stumps->count && is_lacking(checker, member, link))
			add_stumps_of_parent(checker, member, &checker->fabric->nodes[link->peer],
					     stumps);
}

static struct finding *report(struct checker *checker, const struct member *member,
			      enum severity severity)
{
	struct finding *finding = checker_add(checker, severity, "uplinks",
					      "%s has %u uplink%s where similar switches have %u",
					      node_label(member->node).text, member->uplinks,
					      plural(member->uplinks), member->model->uplinks);

	checker_name_node(finding, member->node);
	return finding;
}

/* Whatever explains one end of a cable explains the other. */
static void report_stumps(struct checker *checker, const struct member *member,
			  const struct stumps *stumps)
{
	struct finding *finding = NULL;
	size_t unexplained = 0, first;

	for (size_t i = 0; i < stumps->count; i++) {
		struct finding *cause = checker_port_cause(checker, stumps->ports[i]);

		finding = finding ? finding : cause;
		unexplained += !cause;
	}
	if (!unexplained)
		return;
	if (finding && 2 * unexplained <= stumps->count) {
		finding_append(finding, "; the other end seems to be ");
	} else {
		finding = report(checker, member, SEVERITY_ERROR);
		finding_append(finding, ": the link went down at ");
		finding_advise(finding,
			       "reseat the cable at both ends, and replace it if that fails");
	}
	first = finding ? finding->subjects.count : 0;
	for (size_t i = 0; i < stumps->count; i++)
		if (!checker_port_cause(checker, stumps->ports[i]))
			checker_blame_link(checker, finding, stumps->ports[i]);
	checker_list_subjects(checker, finding, first);
}

static struct label lacking_parent(const struct checker *checker, const struct member *member)
{
	fabric_for_each_port(link, member->model->node)
		if (is_lacking(checker, member, link))
			return node_label(&checker->fabric->nodes[link->peer]);
	return (struct label){ "" };
}

static void report_many(struct checker *checker, const struct member *members, size_t count,
			size_t lacking)
{
	struct finding *finding =
		checker_add(checker, SEVERITY_WARNING, "uplinks",
			    "%zu switches have fewer uplinks than similar ones", lacking);
	size_t listed = 0;

	for (const struct member *member = members; member < members + count; member++) {
		if (!member->model)
			continue;
		checker_name_node(finding, member->node);
		if (listed++ < FEW_FINDINGS)
			finding_append(finding, "%s %s has %u of %u", listed == 1 ? ":" : ",",
				       node_label(member->node).text, member->uplinks,
				       member->model->uplinks);
	}
	finding_append(finding, ", and so on");
	finding_advise(
		finding,
		"look for missing or dead cables; --json lists the switches, and --plan the cables");
}

static void judge_members(struct checker *checker, struct member *members, size_t count)
{
	struct stumps stumps;
	size_t lacking = 0;

	for (struct member *member = members; member < members + count; member++) {
		if (!member->model)
			continue;
		find_stumps(checker, member, &stumps);
		report_stumps(checker, member, &stumps);
		if (stumps.count)
			member->model = NULL;
		lacking += !stumps.count;
	}
	if (lacking > FEW_FINDINGS) {
		report_many(checker, members, count, lacking);
		return;
	}
	for (const struct member *member = members; member < members + count; member++)
		if (member->model)
			finding_advise(report(checker, member, SEVERITY_WARNING),
				       "look for a missing or dead cable to %s",
				       lacking_parent(checker, member).text);
}

static void judge_uplinks(struct checker *checker)
{
	struct member *members;
	size_t count = 0;

	if (!checker->tiers.count) {
		checker_omit(checker, "uplinks", "the fabric is no tree");
		return;
	}
	members = checker_alloc(checker, checker->fabric->node_count, sizeof(*members));
	if (!members)
		return;
	fabric_for_each_node(node, checker->fabric)
		if (checker->tiers.level[node->index])
			members[count++] = measure(checker, node);
	qsort(members, count, sizeof(*members), compare_members);
	choose_models(checker, members, count);
	judge_members(checker, members, count);
	free(members);
}

const struct check check_uplinks = {
	.name = "topology",
	.run = judge_uplinks,
};
