/* Which MADs a capture takes. */
#pragma once

#include "gsad/core/port.h"
#include "gsad/node/node.h"

#define FILTER_MAX_NODES 64

struct capture_filter {
	bool soft;
	bool drops;
	bool classes[UINT8_MAX + 1];
	size_t node_count; /* 0 for all */
	struct filter_node {
		const struct node *node;   /* on a soft subnet */
		uint16_t lid;		   /* on hardware: a peer, */
		char port[PORT_NAME_SIZE]; /* or one of this node's devices or ports */
	} nodes[FILTER_MAX_NODES];
};

/* @word is a class's name or number, "smp" or "vendor". */
int capture_filter_add_class(struct capture_filter *filter, const char *word, struct error *error);

/* "mlx5_0" stands for "mlx5_0/1" too. */
bool port_is_called(const struct port *port, const char *word);

/* A soft subnet's MAD is both sent and received there; this takes it once. */
bool capture_filter_takes(const struct capture_filter *filter, const struct port *port,
			  const struct mad *mad, enum tap_point point);
