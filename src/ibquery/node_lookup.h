#pragma once

#include "smp.h"

struct wanted_node {
	uint64_t guid;		 /* of a port or a node; or else 0, and */
	const char *description; /* any name that node/name.h knows */
	int port;		 /* preferred among an adapter's */
};

/* Asks the SA or, if there is none, walks the fabric. Of several nodes it takes none. */
int lookup_node(struct query *query, const struct wanted_node *wanted, struct destination *to);
