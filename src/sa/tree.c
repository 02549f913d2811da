#include "tree.h"

#include <stdlib.h>

#include "gsad/node/link.h"
#include "lid_route.h"

#define WORD_BITS 64

static uint32_t word_count(const struct sa *sa)
{
	return DIV_ROUND_UP(sa->nodes->switch_count, WORD_BITS);
}

static bool has_switch(const struct tree *tree, const struct node *node)
{
	return tree->switches && node_is_switch(node) &&
	       tree->switches[node->switch_index / WORD_BITS] & BIT(node->switch_index % WORD_BITS);
}

static void set_switch(struct tree *tree, const struct node *node, bool in)
{
	if (has_switch(tree, node) == in)
		return;
	tree->switches[node->switch_index / WORD_BITS] ^= BIT(node->switch_index % WORD_BITS);
	tree->count = in ? tree->count + 1 : tree->count - 1;
}

static bool has_port(const struct tree *tree, const struct node_port *port)
{
	return has_switch(tree, port->node) &&
	       switch_multicast_mask(port->node, tree->mlid, port->number / PORTS_PER_MFT_MASK) &
		       BIT(port->number % PORTS_PER_MFT_MASK);
}

static bool add_port(struct tree *tree, const struct node_port *port)
{
	if (!node_is_switch(port->node))
		return true;
	set_switch(tree, port->node, true);
	return !switch_set_multicast(port->node, tree->mlid, port->number, true);
}

bool tree_reaches(const struct tree *tree, const struct node_port *end)
{
	const struct node_port *outlet = port_outlet(end);

	return outlet && has_port(tree, outlet);
}

/* From the tree outwards, so that a branch that runs out of memory is not left adrift. */
static bool add_branch(struct tree *tree, const struct lid_route *route)
{
	unsigned int links = 0;

	while (links < route->links && !has_switch(tree, route->exits[links]->node))
		links++;
	while (links--)
		if (!add_port(tree, route->exits[links]->peer) ||
		    !add_port(tree, route->exits[links]))
			return false;
	return true;
}

bool tree_add(struct tree *tree, const struct sa *sa, struct node_port *end,
	      const struct node_port *toward)
{
	const struct node_port *outlet = port_outlet(end);
	struct lid_route route;

	if (!outlet || !link_is_up(outlet))
		return false;
	if (has_switch(tree, outlet->node))
		return has_port(tree, outlet) || add_port(tree, outlet);
	if (!tree->switches)
		tree->switches = calloc(word_count(sa), sizeof(*tree->switches));
	return tree->switches && lid_route_trace(&route, sa, end, toward, port_lid(toward)) &&
	       add_branch(tree, &route) && add_port(tree, outlet);
}

bool tree_cut(const struct tree *tree, const struct node_port *port)
{
	if (!has_port(tree, port))
		return false;
	switch_set_multicast(port->node, tree->mlid, port->number, false);
	return true;
}

/* How many of the switch's ports are in the tree. @last is the highest of them. */
static unsigned int count_ports(const struct tree *tree, struct node *node,
				const struct node_port **last)
{
	unsigned int count = 0;

	for (uint8_t position = 0; position < switch_mft_positions(node); position++) {
		unsigned int mask = switch_multicast_mask(node, tree->mlid, position);

		for (; mask; mask &= mask - 1, count++)
			*last = &node->ports[position * PORTS_PER_MFT_MASK + __builtin_ctz(mask)];
	}
	return count;
}

static void remove_switch(struct tree *tree, struct node *node)
{
	switch_clear_multicast(node, tree->mlid);
	set_switch(tree, node, false);
}

void tree_prune_at(struct tree *tree, struct node *node)
{
	while (has_switch(tree, node)) {
		const struct node_port *port = NULL;

		if (count_ports(tree, node, &port) > 1 ||
		    (port && (!port->peer || port_is_end_port(port->peer))))
			return;
		remove_switch(tree, node);
		if (port && tree_cut(tree, port->peer))
			node = port->peer->node;
	}
}

static void visit_switches(struct tree *tree, const struct sa *sa,
			   void (*visit)(struct tree *tree, struct node *node))
{
	for (uint32_t word = 0; tree->count && word < word_count(sa); word++)
		for (uint64_t bits = tree->switches[word]; bits; bits &= bits - 1)
			visit(tree,
			      sa->sm->switches[word * WORD_BITS + (uint32_t)__builtin_ctzll(bits)]);
}

void tree_prune(struct tree *tree, const struct sa *sa)
{
	visit_switches(tree, sa, tree_prune_at);
}

void tree_clear(struct tree *tree, const struct sa *sa)
{
	visit_switches(tree, sa, remove_switch);
}

void tree_forget(struct tree *tree)
{
	free(tree->switches);
	*tree = (struct tree){ .mlid = tree->mlid };
}

void tree_erase_foreign(const struct tree *tree, const struct sa *sa)
{
	for (uint32_t i = 0; i < sa->nodes->switch_count; i++)
		switch_clear_multicast(sa->sm->switches[i], tree->mlid);
}
