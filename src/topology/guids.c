/* Checks that GUIDs are unique, gives one to each end port that lacks it, and finds the origin. */
#include <inttypes.h>

#include "draft.h"

/* Locally administered, so no vendor's. */
#define FIRST_SPARE_GUID UINT64_C(0x0200000000000001)

/* Both lead to the node. Many adapters use one GUID for the node and its port. */
struct guid_index {
	struct map nodes;
	struct map ports;
	uint64_t spare;
};

static uint32_t index_of(const struct draft *draft, const struct topology_node *node)
{
	return (uint32_t)(node - draft->topology->nodes);
}

static uint8_t port_with_guid(const struct topology_node *node, uint64_t guid)
{
	for (unsigned int i = first_end_port(node); i <= last_end_port(node); i++) {
		if (node->ports[i].guid == guid)
			return (uint8_t)i;
	}
	return 0;
}

/* @port is 0 for the node's own GUID. */
static int claim(struct draft *draft, struct map *map, uint64_t guid, struct topology_node *node,
		 uint8_t port)
{
	const struct topology_node *owner = map_get(map, guid);
	struct place here, there;

	if (guid && !owner)
		return map_put(map, guid, node) ? error_no_memory(draft->error) : 0;
	here = draft_port_place(draft, index_of(draft, node), port);
	if (!guid)
		return draft_fail(draft, here, "a node's GUID may not be 0");
	there = draft_port_place(draft, index_of(draft, owner),
				 port ? port_with_guid(owner, guid) : 0);
	return draft_fail(draft, here, "duplicate GUID 0x%016" PRIx64 ", first used on %s", guid,
			  draft_refer(draft, here, there).text);
}

static int claim_given(struct draft *draft, struct guid_index *index, struct topology_node *node)
{
	int status = claim(draft, &index->nodes, node->guid, node, 0);

	for (unsigned int i = first_end_port(node); !status && i <= last_end_port(node); i++) {
		if (node->ports[i].guid)
			status = claim(draft, &index->ports, node->ports[i].guid, node, (uint8_t)i);
	}
	return status;
}

/* Vendors and ibsim count up from the node's GUID. */
static int fill_gaps(struct draft *draft, struct guid_index *index, struct topology_node *node)
{
	for (unsigned int i = first_end_port(node); i <= last_end_port(node); i++) {
		uint64_t guid = node->guid + i;

		if (node->ports[i].guid)
			continue;
		while (!guid || map_get(&index->ports, guid) || map_get(&index->nodes, guid))
			guid = index->spare++;
		node->ports[i].guid = guid;
		if (map_put(&index->ports, guid, node))
			return error_no_memory(draft->error);
	}
	return 0;
}

int draft_settle_guids(struct draft *draft)
{
	struct guid_index index = { .spare = FIRST_SPARE_GUID };
	struct topology *topology = draft->topology;
	int status = 0;

	for (uint32_t i = 0; !status && i < topology->node_count; i++)
		status = claim_given(draft, &index, &topology->nodes[i]);
	for (uint32_t i = 0; !status && i < topology->node_count; i++)
		status = fill_gaps(draft, &index, &topology->nodes[i]);
	map_clear(&index.nodes);
	map_clear(&index.ports);
	return status;
}

static uint8_t origin_port(const struct topology_node *node, uint64_t guid)
{
	uint8_t named = port_with_guid(node, guid);

	if (node->type == NODE_SWITCH || node->ports[named].peer_port)
		return named;
	for (unsigned int i = 1; i <= node->port_count; i++) {
		if (node->ports[i].peer_port)
			return (uint8_t)i;
	}
	return 1;
}

void draft_choose_origin(struct draft *draft)
{
	struct topology *topology = draft->topology;
	uint32_t named = NO_NODE;

	for (uint32_t i = topology->node_count; i--;) {
		if (topology->nodes[i].type == NODE_ADAPTER)
			topology->origin = i;
		if (topology->nodes[i].guid == draft->origin_guid)
			named = i;
	}
	if (named != NO_NODE)
		topology->origin = named;
	else if (draft->origin_place.line)
		draft_warn(draft, draft->origin_place,
			   "this node is never described, so the default node is \"%s\"",
			   topology->nodes[topology->origin].identifier);
	topology->origin_port =
		origin_port(&topology->nodes[topology->origin], draft->origin_port_guid);
}
