/* Which MADs a capture takes. */
#pragma once

#include "gsad/daemon/daemon.h"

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

/* From the request's "nodes", "classes" and "drops". */
int capture_filter_init(struct capture_filter *filter, const struct daemon *daemon,
			struct call *call);

/* A soft subnet's MAD is both sent and received there; this takes it once. */
bool capture_filter_takes(const struct capture_filter *filter, const struct port *port,
			  const struct mad *mad, enum tap_point point);
