/* Nodes that cannot be found by their names, since they still have the factory's. */
#include "checker.h"

static void conclude(struct checker *checker, struct finding *finding, const char *advice)
{
	if (!finding)
		return;
	checker_conclude(checker, finding, "only a factory description, such as \"%s\"",
			 finding->subjects.count ? finding->subjects.items[0].name : "");
	finding_advise(finding, "%s", advice);
}

static void find_nameless(struct checker *checker)
{
	struct finding *hosts = NULL, *switches = NULL;

	fabric_for_each_node(node, checker->fabric) {
		if (!node_is_nameless(node) || !(node->have & PART_DESCRIPTION))
			continue;
		if (fabric_is_switch(node))
			checker_gather(checker, &switches, SEVERITY_WARNING, "switch",
				       &node->ports[0]);
		else if (fabric_is_host(node))
			checker_gather(checker, &hosts, SEVERITY_WARNING, "host", &node->ports[0]);
	}
	conclude(checker, hosts, "give those hosts their names, and run rdma-ndd on them");
	conclude(checker, switches, "name those switches in a --node-name-map");
}

const struct check check_description = {
	.name = "description",
	.run = find_nameless,
};
