/*
 * A multicast tree in the switches' tables. A new port's branch follows its unicast route to a port
 * that the tree has, and ends at the first switch of the tree, so that no loop can form.
 */
#pragma once

#include "gsad/node/node_set.h"

/* Zeroed but for its MLID, it is empty. */
struct tree {
	uint16_t mlid;
	uint32_t count, capacity;
	struct node **switches;
	struct map by_index;
};

/* An end port with no route to @toward stays out. Returns 0 or -ENOMEM. */
int tree_add(struct tree *tree, struct node_port *port, const struct node_port *toward);

/* Takes the port out, and leaves its branch. */
void tree_remove(const struct tree *tree, const struct node_port *port);

/* Both empty it. Only the first takes it out of the switches. */
void tree_clear(struct tree *tree);
void tree_forget(struct tree *tree);

/* Takes the MLID of an empty tree out of all switches, where another manager may have put it. */
void tree_erase_foreign(const struct tree *tree, const struct node_set *nodes);
