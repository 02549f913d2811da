/*
 * What a drawing of the fabric shows, and where. A tree is laid out here, in rows by level and in
 * the order of the names: Graphviz's own layered layout shuffles them, and takes minutes on a
 * large one.
 */
#pragma once

#include "gsad/fabric/fabric.h"

/* A node, or a dead end. Lengths are in points. */
struct figure {
	bool drawn;
	uint32_t hosts; /* folded into it */
	uint32_t level; /* of a switch: 1 for a leaf, and so on upwards */
	double x, y;

	double width;
	struct figure *anchor; /* the switch that anything else hangs from */
	double hanging;	       /* the width of what hangs from it */
	double placed;	       /* how much of that has its position */
};

struct picture {
	const struct fabric *fabric;
	struct figure *figures; /* one for each node, and then for each gap */
	uint32_t switches;
	uint32_t levels; /* 0 if the fabric is no tree, and the figures have no positions */
};

/* Returns 0 or -ENOMEM. The caller frees picture->figures. */
int picture_plan(struct picture *picture, const struct fabric *fabric);

/* As link_fault(), but that a fabric without a manager is not all marked. */
const char *picture_failure(const struct picture *picture, const struct fabric_port *port);

bool picture_marks(const struct picture *picture, const struct fabric_port *port);
