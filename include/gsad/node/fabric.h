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

struct fabric {
	struct node **nodes;
	uint32_t node_count;
	uint32_t switch_count;
	struct map ports_by_guid;
	void (*notify)(struct fabric *fabric, struct node_port *port, enum port_event event);

	/* The stand-in keeps the rest. */
	struct route_plan *plan;
	struct node_port *manager; /* its port while it is in charge, or NULL */
	uint32_t manager_activity; /* for SMInfo */
	uint16_t top_lid;
	struct node_port *by_lid[LID_UNICAST_MAX + 1]; /* the end ports that are in service */
};

#define fabric_for_each_node(item, fabric)                 \
	for (struct node **each_ = (fabric)->nodes, *item; \
	     each_ < (fabric)->nodes + (fabric)->node_count && (item = *each_, true); each_++)

/* The end port in service that owns @lid, or NULL. Current while fabric->manager is set. */
static inline struct node_port *fabric_port_by_lid(const struct fabric *fabric, uint16_t lid)
{
	return lid <= LID_UNICAST_MAX ? fabric->by_lid[lid] : NULL;
}

/* The end port with this GUID, in service or not, or NULL. */
static inline struct node_port *fabric_port_by_guid(const struct fabric *fabric, uint64_t guid)
{
	return map_get(&fabric->ports_by_guid, guid);
}

/* @name is a description, a GUID or the file's identifier. An ambiguous one is refused. */
int fabric_find_node(const struct fabric *fabric, const char *name, struct node **found,
		     struct error *error);

/* @name is NODE:NUMBER. */
int fabric_find_port(const struct fabric *fabric, const char *name, struct node_port **port,
		     struct error *error);
