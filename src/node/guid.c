#include "gsad/node/guid.h"

#include "gsad/node/name_index.h"
#include "gsad/util/random.h"

#define VENDOR_BITS UINT64_C(0xffffff0000000000)
#define PORT_BITS UINT64_C(0xff)

static bool is_block_taken(const struct node_set *nodes, uint64_t block)
{
	node_set_for_each(node, nodes)
		node_for_each_end_port(port, node)
			if ((node->guid ^ block) <= PORT_BITS || (port->guid ^ block) <= PORT_BITS)
				return true;
	return false;
}

uint64_t node_fresh_guid(const struct node *node)
{
	struct random random = { node->guid };
	uint64_t guid;

	do
		guid = (node->guid & VENDOR_BITS) |
		       (random_next(&random) & ~(VENDOR_BITS | PORT_BITS));
	while (!guid || is_block_taken(node->nodes, guid));
	return guid;
}

/* Of twins, the one that had the GUID first is found by it. */
static void hand_over(struct node_set *nodes, uint64_t guid)
{
	map_remove(&nodes->ports_by_guid, guid);
	node_set_for_each(node, nodes)
		node_for_each_end_port(port, node)
			if (port->guid == guid && !node_set_port_by_guid(nodes, guid))
				map_put(&nodes->ports_by_guid, guid, port);
}

/* Without memory for the index, the SA does not find the port by its GID. */
void port_change_guid(struct node_port *port, uint64_t guid)
{
	struct node_set *nodes = port->node->nodes;
	uint64_t old = port->guid;

	port->guid = guid;
	name_index_forget(nodes->names);
	if (node_set_port_by_guid(nodes, old) == port)
		hand_over(nodes, old);
	if (!node_set_port_by_guid(nodes, guid))
		map_put(&nodes->ports_by_guid, guid, port);
	port_raise(port, EVENT_GID_CHANGE);
}

void node_change_guid(struct node *node, uint64_t guid)
{
	uint64_t shift = guid - node->guid;

	if (node->system_guid == node->guid)
		node->system_guid = guid;
	node->guid = guid;
	node_for_each_end_port(port, node)
		port_change_guid(port, port->guid + shift);
}
