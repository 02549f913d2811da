/* Finding a node in a record. */
#include "gsad/fabric/fabric.h"
#include "gsad/node/name.h"

static int index_guid(struct fabric *fabric, uint64_t guid, struct fabric_node *node)
{
	return !guid || map_get(&fabric->by_guid, guid) ? 0 : map_put(&fabric->by_guid, guid, node);
}

int fabric_index(struct fabric *fabric)
{
	map_clear(&fabric->by_guid);
	fabric_for_each_node(node, fabric)
		if (index_guid(fabric, node->guid, node))
			return -ENOMEM;
	fabric_for_each_node(node, fabric)
		fabric_for_each_end_port(port, node)
			if (index_guid(fabric, port->guid, node))
				return -ENOMEM;
	return 0;
}

struct fabric_node *fabric_node_by_guid(const struct fabric *fabric, uint64_t guid)
{
	return map_get(&fabric->by_guid, guid);
}

static void offer_ports(struct name_search *search, const struct fabric_node *node)
{
	fabric_for_each_end_port(port, node) {
		const struct name_candidate candidate = {
			.node = node->index,
			.node_guid = node->guid,
			.description = node->description,
			.identifier = node->identifier,
			.name = node->name,
			.port_count = node->port_count,
			.port = port->number,
			.port_guid = port->guid,
			.lid = port->lid,
			.lmc = port->lmc,
		};

		name_search_offer(search, &candidate);
	}
}

int fabric_find(const struct fabric *fabric, const char *name, struct fabric_node **node,
		struct fabric_port **port, struct error *error)
{
	struct name_search search;
	int err;

	name_search_start(&search, name, NAME_NODE_OR_PORT);
	fabric_for_each_node(each, fabric)
		offer_ports(&search, each);
	err = name_search_finish(&search, error);
	if (err)
		return err;
	*node = &fabric->nodes[search.found.node];
	*port = search.names_port ? &(*node)->ports[search.port] : NULL;
	return 0;
}
