/* All the nodes of a soft subnet, and the ways to find one. */
#pragma once

#include "gsad/node/node.h"
#include "gsad/util/error.h"
#include "gsad/util/map.h"

/* Routes that are worked out on demand, for the blocks that nobody has written. */
struct route_plan {
	uint8_t (*route)(struct route_plan *plan, const struct node *node, uint16_t lid);
	uint32_t searches; /* of all switches, which a route may cost; it wraps */
};

struct node_set {
	struct node **all;
	uint32_t count;
	uint32_t switch_count;
	struct map ports_by_guid;
	void (*notify)(struct node_set *nodes, struct node_port *port, enum port_event event);

	/* The stand-in keeps the rest. */
	struct route_plan *plan;
	struct node_port *manager; /* its port while it is in charge, or NULL */
	uint32_t manager_activity; /* for SMInfo */
	uint16_t top_lid;
	struct node_port *by_lid[LID_UNICAST_MAX + 1]; /* the end ports that are in service */
};

#define node_set_for_each(item, nodes)                  \
	for (struct node **each_ = (nodes)->all, *item; \
	     each_ < (nodes)->all + (nodes)->count && (item = *each_, true); each_++)

/* The end port in service that owns @lid, or NULL. Current while nodes->manager is set. */
static inline struct node_port *node_set_port_by_lid(const struct node_set *nodes, uint16_t lid)
{
	return lid <= LID_UNICAST_MAX ? nodes->by_lid[lid] : NULL;
}

/* The end port with this GUID, in service or not, or NULL. */
static inline struct node_port *node_set_port_by_guid(const struct node_set *nodes, uint64_t guid)
{
	return map_get(&nodes->ports_by_guid, guid);
}

/* @name is a description, a GUID or the file's identifier. An ambiguous one is refused. */
int node_set_find_node(const struct node_set *nodes, const char *name, struct node **found,
		       struct error *error);

/* @name is NODE:NUMBER. */
int node_set_find_port(const struct node_set *nodes, const char *name, struct node_port **port,
		       struct error *error);
