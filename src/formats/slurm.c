/*
 * Slurm wants a tree. A switch has either nodes or switches below it, and a job can span only the
 * nodes that some one switch reaches.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "gsad/fabric/label.h"
#include "gsad/fabric/tiers.h"
#include "gsad/formats/write.h"
#include "gsad/node/name.h"
#include "gsad/util/hostlist.h"

/* Anything else could be syntax, to Slurm or in a host list. */
#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
#define LONGEST_NAME 48
#define ROOT "gsad-root"

struct member {
	char name[NODE_DESCRIPTION_SIZE + 1];	    /* "" for a host that has no usable one */
	char hosts_name[NODE_DESCRIPTION_SIZE + 8]; /* for the hosts of a switch with switches */
	uint32_t index;
	bool listed, has_parent;
};

struct tree {
	const struct fabric *fabric;
	struct tiers tiers;
	struct member *members; /* by node */
	const char **names;	/* the list in the making */
	size_t count;
};

static void name_by_guid(struct tree *tree, struct member *member)
{
	snprintf(member->name, sizeof(member->name), "sw-%016" PRIx64 "-ib",
		 tree->fabric->nodes[member->index].guid);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void name_members(struct tree *tree)
{
	fabric_for_each_node(node, tree->fabric) {
		struct member *member = &tree->members[node->index];
		char *name = node_short_name(fabric_node_name(node), member->name);

		member->index = node->index;
		if (node_is_nameless(node) || name[strspn(name, PLAIN)] || !strcmp(name, ROOT))
			*name = '\0';
		if (!fabric_is_switch(node))
			continue;
		if (!*name || strlen(name) > LONGEST_NAME)
			name_by_guid(tree, member);
		tree->names[tree->count++] = name;
	}
	/* A director's chips share its name. */
	qsort(tree->names, tree->count, sizeof(*tree->names), compare_names);
	for (size_t first = 0, end = 0; first < tree->count; first = end) {
		while (end < tree->count && !strcmp(tree->names[end], tree->names[first]))
			end++;
		for (size_t i = first; end - first > 1 && i < end; i++)
			name_by_guid(tree, container_of(tree->names[i], struct member, name));
	}
	tree->count = 0;
}

static void write_line(struct tree *tree, const char *name, const char *key)
{
	printf("SwitchName=%s %s=", name, key);
	hostlist_print(stdout, tree->names, tree->count);
	putchar('\n');
	tree->count = 0;
}

static bool is_child(const struct tree *tree, const struct fabric_port *port)
{
	return port->peer_port && tree->members[port->peer].listed &&
	       tiers_leads_up(&tree->tiers, fabric_peer(tree->fabric, port));
}

static void write_switch(struct tree *tree, const struct fabric_node *node)
{
	struct member *member = &tree->members[node->index];
	bool has_children = false;

	fabric_for_each_port(port, node) {
		has_children |= is_child(tree, port);
		if (port->peer_port && fabric_is_host(&tree->fabric->nodes[port->peer]) &&
		    *tree->members[port->peer].name)
			tree->names[tree->count++] = tree->members[port->peer].name;
	}
	member->listed = has_children || tree->count;
	if (!has_children) {
		if (tree->count)
			write_line(tree, member->name, "Nodes");
		return;
	}
	if (tree->count) {
		snprintf(member->hosts_name, sizeof(member->hosts_name), "%s-hosts", member->name);
		write_line(tree, member->hosts_name, "Nodes");
		tree->names[tree->count++] = member->hosts_name;
	}
	fabric_for_each_port(port, node) {
		if (is_child(tree, port)) {
			tree->names[tree->count++] = tree->members[port->peer].name;
			tree->members[port->peer].has_parent = true;
		}
	}
	write_line(tree, member->name, "Switches");
}

static void write_tree(struct tree *tree)
{
	uint32_t unnamed = 0;

	for (uint32_t level = 0; level <= tree->tiers.count; level++)
		fabric_for_each_node(node, tree->fabric)
			if (fabric_is_switch(node) && tree->tiers.level[node->index] == level)
				write_switch(tree, node);

	/* In a torus, or a tree with several tops, nothing else may reach all nodes. */
	fabric_for_each_node(node, tree->fabric) {
		const struct member *member = &tree->members[node->index];

		if (member->listed && !member->has_parent)
			tree->names[tree->count++] = member->name;
		unnamed += fabric_is_host(node) && !*member->name;
	}
	if (tree->count > 1)
		write_line(tree, ROOT, "Switches");
	if (unnamed)
		printf("# Adapters left out, as their descriptions name no host: %" PRIu32 "\n",
		       unnamed);
}

int slurm_write(const struct fabric *fabric)
{
	struct tree tree = {
		.fabric = fabric,
		.members = calloc(fabric->node_count + 1, sizeof(*tree.members)),
		.names = calloc(fabric->node_count + UINT8_MAX + 1, sizeof(*tree.names)),
	};
	int err = tree.members && tree.names ? tiers_find(&tree.tiers, fabric) : -ENOMEM;

	if (!err) {
		name_members(&tree);
		write_tree(&tree);
	}
	tiers_free(&tree.tiers);
	free(tree.names);
	free(tree.members);
	return err;
}
