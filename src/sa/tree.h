/*
 * A multicast tree in the switches' tables. A new port's branch follows its unicast route to a port
 * that the tree has, and ends at the first switch of the tree, so that no loop can form.
 */
#pragma once

#include "server.h"

/* Zeroed but for its MLID, it is empty. Its shape is in the switches alone. */
struct tree {
	uint16_t mlid;
	uint32_t count;
	uint64_t *switches; /* a bit for each, by switch index */
};

bool tree_reaches(const struct tree *tree, const struct node_port *end);

/* False if the end port stays out: it has no route to @toward, or memory ran out. */
bool tree_add(struct tree *tree, const struct sa *sa, struct node_port *end,
	      const struct node_port *toward);

/* Takes a switch's port out, and leaves its branch. Returns whether it was in. */
bool tree_cut(const struct tree *tree, const struct node_port *port);

/* Takes out the branches that lead to no end port: the one that ends at @node, or all. */
void tree_prune_at(struct tree *tree, struct node *node);
void tree_prune(struct tree *tree, const struct sa *sa);

/* Both empty it. Only the first takes it out of the switches. */
void tree_clear(struct tree *tree, const struct sa *sa);
void tree_forget(struct tree *tree);

/* Takes the MLID of an empty tree out of all switches, where another manager may have put it. */
void tree_erase_foreign(const struct tree *tree, const struct sa *sa);
