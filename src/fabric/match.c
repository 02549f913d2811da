#include "gsad/fabric/match.h"

#include <stdlib.h>

#include "gsad/fabric/label.h"
#include "gsad/node/name.h"

static const struct fabric_port *same_port(const struct fabric_node *node,
					   const struct fabric_port *port)
{
	return node && port->number <= node->port_count ? &node->ports[port->number] : NULL;
}

const struct fabric_port *match_port_before(const struct match *match,
					    const struct fabric_port *port)
{
	return port && match->was ? same_port(match->was[port->node], port) : NULL;
}

const struct fabric_port *match_port_after(const struct match *match,
					   const struct fabric_port *port)
{
	return port && match->became ? same_port(match->became[port->node], port) : NULL;
}

static void pair(struct match *match, uint32_t *paired, const struct fabric_node *before,
		 const struct fabric_node *after)
{
	if (match->became[before->index] || match->was[after->index] || before->type != after->type)
		return;
	match->became[before->index] = after;
	match->was[after->index] = before;
	paired[match->count++] = after->index;
}

/* A new part may not have been given its name yet. */
static bool may_replace(const struct fabric_node *before, const struct fabric_node *after)
{
	return !strcmp(before->description, after->description) || node_is_nameless(after) ||
	       node_is_nameless(before);
}

static void pair_neighbours(struct match *match, uint32_t *paired, const struct fabric_node *node)
{
	fabric_for_each_port(port, node) {
		const struct fabric_port *old = match_port_before(match, port);
		const struct fabric_node *before, *after;

		if (!old || !old->peer_port || !port->peer_port)
			continue;
		before = &match->before->nodes[old->peer];
		after = &match->after->nodes[port->peer];
		if (may_replace(before, after))
			pair(match, paired, before, after);
	}
}

/* A file that was written by hand may have no GUIDs, and only its origin to start from. */
static void pair_origins(struct match *match, uint32_t *paired, const struct fabric_node *before,
			 const struct fabric_node *after)
{
	if (!(before->guid && after->guid) && !strcmp(before->description, after->description))
		pair(match, paired, before, after);
}

int match_fabrics(struct match *match, const struct fabric *before, const struct fabric *after)
{
	uint32_t *paired = calloc(after->node_count + 1, sizeof(*paired));

	*match = (struct match){
		.before = before,
		.after = after,
		.was = calloc(after->node_count + 1, sizeof(struct fabric_node *)),
		.became = calloc(before->node_count + 1, sizeof(struct fabric_node *)),
	};
	if (!paired || !match->was || !match->became) {
		free(paired);
		return -ENOMEM;
	}
	fabric_for_each_node(node, after) {
		const struct fabric_node *old = fabric_node_by_guid(before, node->guid);

		if (old)
			pair(match, paired, old, node);
	}
	if (!match->count && before->nodes && after->nodes)
		pair_origins(match, paired, &before->nodes[before->origin],
			     &after->nodes[after->origin]);
	for (uint32_t i = 0; i < match->count; i++)
		pair_neighbours(match, paired, &after->nodes[paired[i]]);
	free(paired);
	return 0;
}

void match_free(struct match *match)
{
	free(match->was);
	free(match->became);
	*match = (struct match){ 0 };
}
