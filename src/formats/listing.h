/* For formats that list links and ports, and name a node by its GUID each time. */
#pragma once

#include "reader.h"

#define LISTING_LAST_PORT 254

struct listing {
	struct load *load;
	struct map nodes; /* the ports of each, which know their node */
};

/* NULL if no node has been added under @key. */
struct fabric_node *listing_find(const struct listing *listing, uint64_t key);

/* Finds the node or adds it, and gives it at least @port_count ports. Nodes and ports may move. */
int listing_node(struct listing *listing, uint64_t key, enum node_type type, uint64_t port_count,
		 struct fabric_node **node);

/* Fails unless the node has such a port. */
int listing_port(struct listing *listing, struct fabric_node *node, uint64_t number,
		 struct fabric_port **port);

void listing_describe(struct fabric_node *node, const char *description);
void listing_address(struct fabric_node *node, uint8_t port, uint64_t guid, uint64_t lid);

/* A link may be listed from both ends. Fails if either port has another. */
int listing_link(struct listing *listing, struct fabric_port *a, struct fabric_port *b,
		 struct link_rate rate);

/* Hands each line to @read_line, tidied. */
int listing_read(struct load *load, int (*read_line)(struct listing *listing, char *line));
