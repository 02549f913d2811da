/* GUIDs and LIDs that more than one node or port has. */
#include <inttypes.h>

#include "checker.h"

struct claims {
	const char *kind;
	const char *what;
	const char *advice;
	struct map owners;   /* the first port, by value */
	struct map findings; /* by value, once there is a second */
};

/* Twins have one name and one GUID, so only the cable tells them apart. */
static void name_owner(struct checker *checker, struct finding *finding,
		       const struct fabric_port *port)
{
	const struct fabric_node *node = fabric_node_of(checker->fabric, port);
	size_t named = finding ? finding->subjects.count : 0;

	checker_blame_node(checker, finding, node);
	if (named == FEW_FINDINGS)
		finding_append(finding, " and others");
	if (named >= FEW_FINDINGS)
		return;
	finding_append(finding, "%s%s", named ? " and " : "", node_label(node).text);
	fabric_for_each_port(each, node) {
		if (each->peer_port && (!port->number || each == port)) {
			finding_append(
				finding, " (at %s)",
				port_label(checker->fabric, fabric_peer(checker->fabric, each))
					.text);
			return;
		}
	}
}

static struct finding *start_finding(struct checker *checker, struct claims *claims, uint64_t value,
				     const struct fabric_port *owner)
{
	struct finding *finding = checker_add(checker, SEVERITY_ERROR, claims->kind,
					      value > UINT16_MAX ? "duplicate %s 0x%016" PRIx64 ": "
								 : "duplicate %s %" PRIu64 ": ",
					      claims->what, value);

	name_owner(checker, finding, owner);
	finding_advise(finding, "%s", claims->advice);
	if (finding && map_put(&claims->findings, value, finding))
		checker_no_memory(checker);
	return finding;
}

/* Returns whether another port had @value already. */
static bool claim(struct checker *checker, struct claims *claims, uint64_t value,
		  struct fabric_port *port)
{
	const struct fabric_port *owner = map_get(&claims->owners, value);
	const struct finding *cause;
	struct finding *finding;

	if (!owner) {
		if (value && map_put(&claims->owners, value, port))
			checker_no_memory(checker);
		return false;
	}
	/* Twin nodes have twin ports, and a manager gives those one LID. */
	cause = checker_node_cause(checker, fabric_node_of(checker->fabric, port));
	if (cause && cause == checker_node_cause(checker, fabric_node_of(checker->fabric, owner)))
		return true;
	finding = map_get(&claims->findings, value);
	if (!finding)
		finding = start_finding(checker, claims, value, owner);
	name_owner(checker, finding, port);
	return true;
}

static void claim_lids(struct checker *checker, struct claims *lids, struct fabric_port *port)
{
	for (uint32_t lid = port->lid; port->lid && lid < port->lid + BIT(port->lmc); lid++)
		if (claim(checker, lids, lid, port))
			return;
}

static struct fabric_port *cabled_end_port(const struct fabric_node *node)
{
	fabric_for_each_end_port(port, node)
		if (port->peer_port)
			return port;
	return &node->ports[0];
}

static void find_duplicates(struct checker *checker)
{
	static const char burn[] =
		"burn the GUID on its label into the device that has the wrong one";
	struct claims claims[] = {
		{ .kind = "guid", .what = "node GUID", .advice = burn },
		{ .kind = "guid", .what = "port GUID", .advice = burn },
		{ .kind = "lid",
		  .what = "LID",
		  .advice =
			  "make the subnet manager sweep, and look for a second one or a LID set by hand" },
	};

	fabric_for_each_node(node, checker->fabric)
		claim(checker, &claims[0], node->guid, cabled_end_port(node));
	fabric_for_each_node(node, checker->fabric) {
		fabric_for_each_end_port(port, node) {
			if (port->number && !port->peer_port)
				continue;
			claim(checker, &claims[1], port->guid, port);
			claim_lids(checker, &claims[2], port);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(claims); i++) {
		map_clear(&claims[i].owners);
		map_clear(&claims[i].findings);
	}
}

const struct check check_duplicate = {
	.name = "duplicate",
	.run = find_duplicates,
};
