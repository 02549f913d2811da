/* The tiers of a fat tree, worked out from its cables alone. */
#pragma once

#include "gsad/fabric/fabric.h"

#define TIER_LEAF 1

struct tiers {
	uint32_t count;	 /* 0 if the fabric is no tree, as a torus is not */
	uint32_t *level; /* by node: TIER_LEAF and upwards; 0 for a host, or outside a tree */
	uint32_t *pod;	 /* by node: the same for switches that their parents tie together */
	bool to_switch[UINT8_MAX + 1]; /* by port number: what most leaves use it for */
};

/* Returns 0 or -ENOMEM. Call tiers_free() in any case. */
int tiers_find(struct tiers *tiers, const struct fabric *fabric);
void tiers_free(struct tiers *tiers);

/* Whether @port leads from a switch to the tier above. */
static inline bool tiers_leads_up(const struct tiers *tiers, const struct fabric_port *port)
{
	return port->peer_port && tiers->level[port->node] &&
	       tiers->level[port->peer] > tiers->level[port->node];
}

/* A guess at what belongs on a switch's port that has no peer, by what its like have there. */
static inline bool tiers_faces_switch(const struct tiers *tiers, const struct fabric_port *port)
{
	return tiers->level[port->node] > TIER_LEAF || tiers->to_switch[port->number];
}

/* Anything but a switch, or the aggregation node that SHARP adds inside one. */
bool fabric_is_host(const struct fabric_node *node);
