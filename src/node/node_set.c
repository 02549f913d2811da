#include "gsad/node/node_set.h"

#include "gsad/node/name_index.h"

static void offer_ports(struct name_search *search, struct node *node)
{
	node_for_each_end_port(port, node) {
		const struct name_candidate candidate = {
			.node = node->index,
			.node_guid = node->guid,
			.description = node->description,
			.identifier = node->identifier,
			.name = node->name,
			.port_count = node->port_count,
			.port = port->number,
			.port_guid = port->guid,
			.lid = port_lid(port),
			.lmc = port_info_lmc(port->info),
		};

		name_search_offer(search, &candidate);
	}
}

static int find(const struct node_set *nodes, const char *name, enum name_kind kind,
		struct node_port **port, struct error *error)
{
	struct name_search search;
	struct name_cursor cursor;
	int err;

	name_search_start(&search, name, kind);
	cursor = name_cursor_for_search(nodes, &search);
	for (struct node *node; (node = name_cursor_next(&cursor));)
		offer_ports(&search, node);
	err = name_search_finish(&search, error);
	if (!err)
		*port = &nodes->all[search.found.node]->ports[search.port];
	else if (!search.count && err == -ENOENT)
		error_format(error, "%s; `gsactl nodes` lists them", error->text);
	return err;
}

int node_set_find_node(const struct node_set *nodes, const char *name, struct node **found,
		       struct error *error)
{
	struct node_port *port = NULL;
	int err = find(nodes, name, NAME_NODE, &port, error);

	*found = port ? port->node : NULL;
	if (err == -ENOENT && !find(nodes, name, NAME_PORT, &port, &(struct error){ "" }))
		error_format(error, "\"%s\" is a port; name the node alone", name);
	return err;
}

int node_set_find_port(const struct node_set *nodes, const char *name, struct node_port **port,
		       struct error *error)
{
	return find(nodes, name, NAME_PORT, port, error);
}
