/*
 * A node and its ports: plain data. PortInfo and SwitchInfo are kept as they go on the wire, and
 * are read with the accessors of wire/smp.h. A hardware port's node is a read-only mirror.
 *
 * An end port has a LID and queue pairs: any port of an adapter or router, or a switch's port 0.
 */
#pragma once

#include "gsad/wire/mellanox.h"
#include "gsad/wire/port_event.h"

struct node_set;

/* Packets that really crossed the link. */
struct port_traffic {
	uint64_t packets;
	uint64_t words;
};

/* A manager that a snapshot had at this port. It only answers SMInfo. */
struct replayed_sm {
	bool present : 1;
	bool hung : 1;
	uint8_t state; /* enum sm_state */
	uint8_t priority;
};

struct node_port {
	struct node *node;
	struct node_port *peer;	  /* the far end of the cable, even if the link is down */
	struct link_fault *fault; /* the soft subnet's; NULL on a sound link */
	struct port_traffic transmitted, received;
	uint8_t info[SMP_DATA_SIZE];

	uint8_t number;
	bool cut;	 /* the cable carries no signal */
	bool in_service; /* an end port that the built-in SM reached, and gave a LID */
	struct {
		uint8_t supported, enabled, active;
	} mellanox_speed;
	struct link_rate rate;	/* that the link last trained to; `info` shows the same */
	struct link_rate cable; /* the best that the cable allows */
	uint16_t known_lid;	/* what the built-in SM gives it when it has none */
	uint8_t known_lmc;
	struct replayed_sm replayed_sm;

	uint64_t guid;			/* of an end port */
	uint64_t lease_end;		/* when M_Key protection lapses; 0 if no lease runs */
	struct port_tables *tables;	/* NULL until written */
	struct port_counters *counters; /* likewise */
	struct attach_point *attached;	/* for the programs attached here */
};

struct node {
	struct node_set *nodes; /* NULL for a mirror */
	uint32_t index;		/* in its node set */
	uint32_t switch_index;	/* among its switches */
	enum node_type type;
	uint8_t port_count;
	bool muted;
	bool led_lit;
	bool narrow_errors; /* its error counters stop at the ceilings of PortCounters */
	uint16_t partition_cap;
	uint16_t device_id;
	uint32_t vendor_id;
	uint32_t revision;
	struct firmware_version firmware; /* zeroed if it lacks Mellanox's vendor class */
	uint64_t guid;
	uint64_t system_guid;
	char description[NODE_DESCRIPTION_SIZE + 1]; /* padded with NULs; escape it to show it */
	bool powered_off;
	char *name;		    /* a node name map's, the first description, or NULL */
	char *identifier;	    /* the topology file's name for it, or NULL */
	struct switch_state *sw;    /* switches only */
	struct node_driver *driver; /* while it is an adapter of the kernel */
	/* Each is one allocation, and NULL until it is needed. A reset frees them. */
	struct port_load *loads;	 /* by port: what flows of data add to the counters */
	struct cc_port *congestion;	 /* by end port: the settings of congestion control */
	struct mellanox_state *mellanox; /* what the vendor class has written */
	struct node_port ports[];	 /* by number; only switches use the first */
};

/* A node as after power-on, with no cables and no GUIDs, or NULL. */
struct node *node_create(enum node_type type, uint8_t port_count);
void node_destroy(struct node *node);

/* Forgets all that a manager has set, and the counters. The links must be down. */
void node_reset(struct node *node);

static inline bool node_is_switch(const struct node *node)
{
	return node->type == NODE_SWITCH;
}

static inline struct node_port *node_first_port(struct node *node)
{
	return &node->ports[node_is_switch(node) ? 0 : 1];
}

/* NULL if the node has no such port. */
static inline struct node_port *node_port_at(struct node *node, uint32_t number)
{
	return number <= node->port_count && (number || node_is_switch(node)) ? &node->ports[number]
									      : NULL;
}

#define node_for_each_port(port, node)                       \
	for (struct node_port *port = node_first_port(node); \
	     port <= &(node)->ports[(node)->port_count]; port++)

#define node_for_each_physical_port(port, node)          \
	for (struct node_port *port = &(node)->ports[1]; \
	     port <= &(node)->ports[(node)->port_count]; port++)

#define node_for_each_end_port(port, node)                   \
	for (struct node_port *port = node_first_port(node); \
	     port <= &(node)->ports[node_is_switch(node) ? 0 : (node)->port_count]; port++)

static inline bool port_is_end_port(const struct node_port *port)
{
	return !port->number || !node_is_switch(port->node);
}

/* The end port that speaks for @port: itself, or its switch's port 0. */
static inline struct node_port *port_end_port(const struct node_port *port)
{
	return &port->node->ports[node_is_switch(port->node) ? 0 : port->number];
}

static inline enum port_state port_state(const struct node_port *port)
{
	return port_info_state(port->info);
}

static inline uint16_t port_lid(const struct node_port *port)
{
	return port_info_lid(port_end_port(port)->info);
}

/* 2 to the power of the LMC. */
static inline uint16_t port_lid_count(const struct node_port *port)
{
	return (uint16_t)(1U << port_info_lmc(port_end_port(port)->info));
}

static inline bool port_owns_lid(const struct node_port *port, uint16_t lid)
{
	return port_lid(port) && (port_lid(port) ^ lid) < port_lid_count(port);
}

static inline struct link_rate port_rate(const struct node_port *port)
{
	return port->rate;
}

/* The prefix and the end port's first GUID. */
void port_gid(const struct node_port *port, uint8_t gid[static GID_SIZE]);

/* NodeInfo, as a request that came in through @port sees it. */
void node_read_info(const struct node_port *port, uint8_t out[static NODE_INFO_SIZE]);

/* Tells the node set's owner, if there is one. */
void port_raise(struct node_port *port, enum port_event event);

/* Sets or clears bits of an end port's capability mask, and raises the event. */
void port_set_capability(struct node_port *port, enum port_capability bits, bool set);
