/* Finding a node in a record, and the way to it. */
#include <stdlib.h>

#include "gsad/fabric/fabric.h"

static int index_guid(struct fabric *fabric, uint64_t guid, struct fabric_node *node)
{
	return !guid || map_get(&fabric->by_guid, guid) ? 0 : map_put(&fabric->by_guid, guid, node);
}

/* Breadth first, and not through a link that loses requests. Only switches forward. */
static int find_entry_ports(struct fabric *fabric)
{
	uint32_t *queue = calloc(fabric->node_count + 1, sizeof(*queue));
	uint32_t queued = 0;

	if (!queue)
		return -ENOMEM;
	fabric_for_each_node(node, fabric)
		node->entry_port = 0;
	if (fabric->node_count)
		queue[queued++] = fabric->origin;
	for (uint32_t i = 0; i < queued; i++) {
		const struct fabric_node *node = &fabric->nodes[queue[i]];

		fabric_for_each_port(port, node) {
			struct fabric_node *far = &fabric->nodes[port->peer];

			if (!port->peer_port || far->entry_port || far->index == fabric->origin ||
			    port->silent ||
			    (!fabric_is_switch(node) && port != fabric_origin(fabric)))
				continue;
			far->entry_port = port->peer_port;
			if (fabric_is_switch(far))
				queue[queued++] = far->index;
		}
	}
	free(queue);
	return 0;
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
	return find_entry_ports(fabric);
}

struct fabric_node *fabric_node_by_guid(const struct fabric *fabric, uint64_t guid)
{
	return map_get(&fabric->by_guid, guid);
}

struct name_candidate fabric_candidate(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_node *node = fabric_node_of(fabric, port);

	return (struct name_candidate){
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
}

int fabric_find(const struct fabric *fabric, const char *name, struct fabric_node **node,
		struct fabric_port **port, struct error *error)
{
	struct name_search search;
	int err;

	name_search_start(&search, name, NAME_NODE_OR_PORT);
	fabric_for_each_node(each, fabric) {
		fabric_for_each_end_port(end, each) {
			const struct name_candidate candidate = fabric_candidate(fabric, end);

			name_search_offer(&search, &candidate);
		}
	}
	err = name_search_finish_on_fabric(&search, error);
	if (err)
		return err;
	*node = &fabric->nodes[search.found.node];
	*port = search.names_port ? &(*node)->ports[search.port] : NULL;
	return 0;
}
