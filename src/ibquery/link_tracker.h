/*
 * Which links have changed. Trap 128 names only a switch, so its ports are compared with a record
 * of what they were. Each end of a link is kept apart, so that both switches' traps name it.
 */
#pragma once

#include "gsad/fabric/fabric.h"
#include "query.h"

struct link_tracker {
	struct query *query;
	struct fabric fabric;	  /* only nodes, links and port states */
	struct map ports_by_guid; /* of each node */
	/* @port still has its peer, if that is known, also when the link has gone down. */
	void (*changed)(struct link_tracker *tracker, const struct fabric_port *port, bool up);
};

/* Reads the links as they are now. Call link_tracker_free() in any case. */
int link_tracker_start(struct link_tracker *tracker);
void link_tracker_free(struct link_tracker *tracker);

/* Reads the ports of the switch at @lid, and calls changed() for each link that has. */
int link_tracker_update(struct link_tracker *tracker, uint16_t lid);

/* The node that has or had this port, or NULL. */
const struct fabric_node *link_tracker_node(const struct link_tracker *tracker, uint64_t port_guid);
