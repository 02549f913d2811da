/* What shapes and files share in making a topology. On failure the caller frees it. */
#pragma once

#include "gsad/topology/topology.h"
#include "gsad/wire/mad.h"

/* Stock tools ask for FDR10 only of devices that they know, and these are two of them. */
#define DEVICE_QUANTUM 0xd2f0
#define DEVICE_CONNECTX6 0x101b

/* Makes room for one more than @count. Returns the array, or NULL and leaves it as it was. */
void *array_grow(void *array, uint32_t count, size_t size);

/* The numbers of a node's end ports run from the first to the last. */
static inline unsigned int first_end_port(const struct topology_node *node)
{
	return node->type != NODE_SWITCH;
}

static inline unsigned int last_end_port(const struct topology_node *node)
{
	return node->type != NODE_SWITCH ? node->port_count : 0;
}

/* Appends a Mellanox node with no GUIDs or cables. Earlier nodes may move. */
int topology_add_node(struct topology *topology, enum node_type type, uint8_t port_count,
		      struct error *error);

void topology_connect(struct topology *topology, uint32_t a, uint8_t a_port, uint32_t b,
		      uint8_t b_port, struct link_rate rate);

bool shape_is_named(const char *source);
int shape_build(struct topology *topology, const char *source, const struct topology_warner *warner,
		struct error *error);

int netfile_load(struct topology *topology, const char *path, const struct topology_warner *warner,
		 struct error *error);
