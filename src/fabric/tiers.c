#include "gsad/fabric/tiers.h"

#include <stdlib.h>

#include "gsad/util/sets.h"

#include "gsad/node/name.h"

/* A switch is a leaf if at least one link in so many leads to a host. */
#define LEAF_SHARE 4
/* In a tree, at most one link in so many joins two switches of one tier. */
#define SIDEWAYS_SHARE 4

bool fabric_is_host(const struct fabric_node *node)
{
	return !fabric_is_switch(node) && !is_aggregation_node(node->description);
}

static bool leads_to_switch(const struct fabric *fabric, const struct fabric_port *port)
{
	return port->peer_port && port->peer != port->node &&
	       fabric_is_switch(&fabric->nodes[port->peer]);
}

static bool leads_to_host(const struct fabric *fabric, const struct fabric_port *port)
{
	return port->peer_port && fabric_is_host(&fabric->nodes[port->peer]);
}

static bool looks_like_leaf(const struct fabric *fabric, const struct fabric_node *node)
{
	unsigned int hosts = 0, switches = 0;

	fabric_for_each_port(port, node) {
		hosts += leads_to_host(fabric, port);
		switches += leads_to_switch(fabric, port);
	}
	return fabric_is_switch(node) && hosts && hosts * LEAF_SHARE >= hosts + switches;
}

/* Each switch is one above its nearest neighbour to a leaf. */
static void climb(struct tiers *tiers, const struct fabric *fabric, uint32_t *queue)
{
	uint32_t length = 0;

	fabric_for_each_node(node, fabric) {
		if (tiers->level[node->index] == TIER_LEAF)
			queue[length++] = node->index;
		else
			tiers->level[node->index] = 0;
	}
	for (uint32_t i = 0; i < length; i++) {
		tiers->count = tiers->level[queue[i]];
		fabric_for_each_port(port, &fabric->nodes[queue[i]]) {
			if (!leads_to_switch(fabric, port) || tiers->level[port->peer])
				continue;
			tiers->level[port->peer] = tiers->count + 1;
			queue[length++] = port->peer;
		}
	}
}

static void join_children(struct tiers *tiers, const struct fabric *fabric,
			  const struct fabric_node *parent)
{
	const struct fabric_port *first = NULL;

	fabric_for_each_port(port, parent) {
		if (!port->peer_port || !tiers_leads_up(tiers, fabric_peer(fabric, port)))
			continue;
		if (!first)
			first = port;
		sets_join(tiers->pod, port->peer, first->peer);
	}
}

static void find_pods(struct tiers *tiers, const struct fabric *fabric)
{
	sets_init(tiers->pod, fabric->node_count);
	fabric_for_each_node(node, fabric)
		join_children(tiers, fabric, node);
	for (uint32_t i = 0; i < fabric->node_count; i++)
		tiers->pod[i] = sets_find(tiers->pod, i);
}

/* The pod of the leaves below a switch of the second tier. */
static uint32_t pod_below(const struct tiers *tiers, const struct fabric_node *node)
{
	fabric_for_each_port(port, node)
		if (port->peer_port && tiers->level[port->peer] == TIER_LEAF)
			return tiers->pod[port->peer];
	return node->index;
}

/* A leaf whose hosts are off seems to stand above the spines. But a core joins several pods. */
static bool is_idle_leaf(const struct tiers *tiers, const struct fabric *fabric,
			 const struct fabric_node *node)
{
	uint32_t pod = UINT32_MAX;

	if (tiers->level[node->index] != TIER_LEAF + 2)
		return false;
	fabric_for_each_port(port, node) {
		uint32_t below;

		if (!leads_to_switch(fabric, port))
			continue;
		below = pod_below(tiers, &fabric->nodes[port->peer]);
		if (pod != UINT32_MAX && below != pod)
			return false;
		pod = below;
	}
	return true;
}

static void lower_idle_leaves(struct tiers *tiers, const struct fabric *fabric, uint32_t *idle)
{
	uint32_t count = 0;

	fabric_for_each_node(node, fabric)
		if (is_idle_leaf(tiers, fabric, node))
			idle[count++] = node->index;
	while (count)
		tiers->level[idle[--count]] = TIER_LEAF;
}

/* In a torus, either all switches look like leaves, or only the odd one that has lost links. */
static bool is_tree(const struct tiers *tiers, const struct fabric *fabric)
{
	uint32_t switches = 0, links = 0, sideways = 0, hosts = 0, hosts_on_leaves = 0;

	fabric_for_each_node(node, fabric) {
		uint32_t level = tiers->level[node->index];

		if (!fabric_is_switch(node))
			continue;
		switches++;
		fabric_for_each_port(port, node) {
			links += leads_to_switch(fabric, port);
			sideways +=
				leads_to_switch(fabric, port) && tiers->level[port->peer] == level;
			hosts += leads_to_host(fabric, port);
			hosts_on_leaves += leads_to_host(fabric, port) && level == TIER_LEAF;
		}
	}
	return 2 * hosts_on_leaves > hosts && (switches <= 2 || sideways * SIDEWAYS_SHARE <= links);
}

/* If one port has lost its peer on most leaves, and has a host on none, a spine has gone. */
static void tally_ports(struct tiers *tiers, const struct fabric *fabric)
{
	struct {
		uint32_t switches, hosts, lost;
	} uses[ARRAY_SIZE(tiers->to_switch)] = { 0 };
	uint32_t leaves = 0;

	fabric_for_each_node(node, fabric) {
		if (!fabric_is_switch(node) || tiers->level[node->index] > TIER_LEAF)
			continue;
		leaves++;
		fabric_for_each_port(port, node) {
			uses[port->number].switches += leads_to_switch(fabric, port);
			uses[port->number].hosts += leads_to_host(fabric, port);
			uses[port->number].lost += port->silent || fabric_port_went_down(port);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(uses); i++)
		tiers->to_switch[i] =
			uses[i].switches > uses[i].hosts ||
			(!uses[i].hosts && uses[i].lost > 1 && 2 * uses[i].lost > leaves);
}

static void arrange(struct tiers *tiers, const struct fabric *fabric, uint32_t *scratch)
{
	fabric_for_each_node(node, fabric)
		tiers->level[node->index] = looks_like_leaf(fabric, node) ? TIER_LEAF : 0;
	climb(tiers, fabric, scratch);
	find_pods(tiers, fabric);
	lower_idle_leaves(tiers, fabric, scratch);
	climb(tiers, fabric, scratch);
	if (!is_tree(tiers, fabric)) {
		tiers->count = 0;
		memset(tiers->level, 0, fabric->node_count * sizeof(*tiers->level));
	}
	find_pods(tiers, fabric);
	tally_ports(tiers, fabric);
}

int tiers_find(struct tiers *tiers, const struct fabric *fabric)
{
	size_t count = fabric->node_count + 1;
	uint32_t *scratch = calloc(count, sizeof(*scratch));
	int err = -ENOMEM;

	*tiers = (struct tiers){ .level = calloc(count, sizeof(*tiers->level)),
				 .pod = calloc(count, sizeof(*tiers->pod)) };
	if (scratch && tiers->level && tiers->pod) {
		arrange(tiers, fabric, scratch);
		err = 0;
	}
	free(scratch);
	return err;
}

void tiers_free(struct tiers *tiers)
{
	free(tiers->level);
	free(tiers->pod);
	*tiers = (struct tiers){ 0 };
}
