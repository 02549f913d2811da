/* All the nodes of a soft subnet, and the ways to find one. */
#pragma once

#include "gsad/node/node.h"
#include "gsad/util/error.h"
#include "gsad/util/map.h"

/* Embedded in whoever follows the unicast forwarding tables. */
struct route_listener {
	void (*changed)(struct route_listener *listener);
};

struct node_set {
	struct node **all;
	uint32_t count;
	uint32_t switch_count;
	bool configured; /* built with the LIDs, states and tables that an SM had given a fabric */
	struct map ports_by_guid;
	struct name_index *names;
	struct map
		path_sls; /* those but 0 which that SM gave, by path_key(); each points to its SL */
	void (*notify)(struct node_set *nodes, struct node_port *port, enum port_event event);
	struct route_listener *route_listener; /* may be NULL */
	uint64_t epoch;			       /* from 1 */
};

/* For any change that could stop, divert or narrow a route that worked before. Takes NULL. */
static inline void node_set_forget_routes(struct node_set *nodes)
{
	if (nodes)
		nodes->epoch++;
}

static inline void node_set_note_routes(struct node_set *nodes)
{
	node_set_forget_routes(nodes);
	if (nodes && nodes->route_listener)
		nodes->route_listener->changed(nodes->route_listener);
}

#define node_set_for_each(item, nodes)                  \
	for (struct node **each_ = (nodes)->all, *item; \
	     each_ < (nodes)->all + (nodes)->count && (item = *each_, true); each_++)

/* For tables of routes: a program that goes through the LIDs, there and back, goes through them. */
static inline uint32_t path_place(uint16_t slid, uint16_t dlid)
{
	return 2U * (slid + dlid) + (slid < dlid);
}

static inline uint64_t path_key(uint16_t slid, uint16_t dlid)
{
	return (uint64_t)slid << 16 | dlid;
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
