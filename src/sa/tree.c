#include "tree.h"

#include <stdlib.h>

#include "gsad/node/switch.h"
#include "lid_route.h"

static bool has_switch(const struct tree *tree, const struct node *node)
{
	return map_get(&tree->by_index, node->index);
}

static int add_switch(struct tree *tree, struct node *node)
{
	if (tree->count == tree->capacity) {
		uint32_t capacity = 2 * tree->capacity + 4;
		struct node **switches = reallocarray(tree->switches, capacity, sizeof(*switches));

		if (!switches)
			return -ENOMEM;
		tree->switches = switches;
		tree->capacity = capacity;
	}
	if (map_put(&tree->by_index, node->index, node))
		return -ENOMEM;
	tree->switches[tree->count++] = node;
	return 0;
}

static int add_port(struct tree *tree, const struct node_port *port)
{
	if (!node_is_switch(port->node))
		return 0;
	if (!has_switch(tree, port->node) && add_switch(tree, port->node))
		return -ENOMEM;
	return switch_set_multicast(port->node, tree->mlid, port->number, true);
}

/* The switch port by which packets reach an end port, or NULL. */
static const struct node_port *outlet_of(const struct node_port *port)
{
	const struct node_port *outlet = port->number ? port->peer : port;

	return outlet && node_is_switch(outlet->node) ? outlet : NULL;
}

int tree_add(struct tree *tree, struct node_port *port, const struct node_port *toward)
{
	const struct node_port *outlet = outlet_of(port);
	struct lid_route route;
	bool joined = false;
	int err;

	if (!outlet)
		return 0;
	if (has_switch(tree, outlet->node))
		return add_port(tree, outlet);
	if (!lid_route_trace(&route, port, toward, port_lid(toward)))
		return 0;

	err = add_port(tree, outlet);
	for (unsigned int i = outlet != port; !err && !joined && i < route.links; i++) {
		const struct node_port *exit = route.exits[i];

		joined = has_switch(tree, exit->peer->node);
		err = add_port(tree, exit) ?: add_port(tree, exit->peer);
	}
	return err;
}

void tree_remove(const struct tree *tree, const struct node_port *port)
{
	const struct node_port *outlet = outlet_of(port);

	if (outlet)
		switch_set_multicast(outlet->node, tree->mlid, outlet->number, false);
}

void tree_clear(struct tree *tree)
{
	for (uint32_t i = 0; i < tree->count; i++)
		switch_clear_multicast(tree->switches[i], tree->mlid);
	tree_forget(tree);
}

void tree_forget(struct tree *tree)
{
	free(tree->switches);
	map_clear(&tree->by_index);
	*tree = (struct tree){ .mlid = tree->mlid };
}

void tree_erase_foreign(const struct tree *tree, const struct node_set *nodes)
{
	node_set_for_each(node, nodes)
		if (node_is_switch(node))
			switch_clear_multicast(node, tree->mlid);
}
