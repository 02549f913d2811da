/*
 * The record of a fabric: what discovery saw, a file said or a shape describes. It holds that
 * right or wrong, with duplicate LIDs and GUIDs, half-seen links and silent nodes. What is 0 or
 * NULL was not read; nothing stands for a default. A zeroed record is empty.
 */
#pragma once

#include "gsad/node/name.h"
#include "gsad/util/map.h"
#include "gsad/wire/counter.h"
#include "gsad/wire/dr_path.h"
#include "gsad/wire/mellanox.h"

#define FABRIC_MAX_NODES 65536
#define FABRIC_MAX_PORTS 1048576 /* of all nodes */

/* Bits of `have`, and of the parts that discovery is asked for. */
enum fabric_part {
	/* Of a node. */
	PART_NODE_INFO = 1 << 0, /* all of it, with revision and partition_cap */
	PART_DESCRIPTION = 1 << 1,
	PART_SWITCH_INFO = 1 << 2,
	PART_FIRMWARE = 1 << 3,
	PART_LFT = 1 << 4,
	PART_MFT = 1 << 5,
	PART_ADAPTIVE = 1 << 6,
	/* Of a port. */
	PART_PORT_INFO = 1 << 7,
	PART_SUPPORTED = 1 << 8,
	PART_COUNTERS = 1 << 9,
	PART_PKEYS = 1 << 10,
	PART_SL2VL = 1 << 11,
	/* Of the whole. */
	PART_MANAGERS = 1 << 12,
	PART_MEMBERS = 1 << 13, /* all of them; some may be there without it */
	PART_PATHS = 1 << 14,
};

/* Beyond the nodes, the links and the managers. */
#define PARTS_OF_DETAIL \
	(PART_LFT | PART_MFT | PART_COUNTERS | PART_PKEYS | PART_SL2VL | PART_MEMBERS | PART_PATHS)

struct fabric_port {
	uint64_t guid; /* of an end port */
	uint32_t node; /* an index in nodes, as `peer` is */
	uint32_t peer;
	uint8_t number;
	uint8_t peer_port; /* 0 without a link, or if its far end was not found */
	bool silent;	   /* a request that was sent through it got no answer */
	uint16_t have;

	/* Files give these without a whole PortInfo. */
	uint16_t lid; /* of an end port */
	uint8_t lmc;
	uint8_t state;		/* enum port_state */
	uint8_t physical_state; /* enum physical_state */
	uint8_t widths;		/* PART_SUPPORTED, as `speeds` is */
	struct speed_bits speeds;
	struct link_rate rate; /* the active one, as this end tells it */

	uint16_t pkey_count; /* without the table's trailing zeros */
	bool sl2vl_varies;   /* by the port of entry */
	uint16_t *pkeys;
	uint8_t (*sl2vl)[SL2VL_SIZE]; /* read it with fabric_port_vl() */
	uint8_t *info;		      /* PortInfo as on the wire, but for its M_Key */
	struct counts *counters;
};

struct fabric_node {
	uint32_t index;
	enum node_type type;
	uint64_t guid;
	uint64_t system_guid;
	uint32_t vendor_id;
	uint32_t revision;
	uint16_t device_id;
	uint16_t partition_cap;
	uint16_t have;
	uint8_t port_count;
	uint8_t entry_port; /* on a shortest way from the origin; 0 if there is none */
	bool enhanced_port0;
	bool adaptive; /* it routes adaptively, so its LFT shows only one of the ways */
	char description[NODE_DESCRIPTION_SIZE + 1]; /* raw bytes: escape them to show them */
	struct firmware_version firmware;

	uint16_t lft_size; /* LIDs from 0 on; read it with fabric_route() */
	uint16_t mft_size; /* likewise multicast LIDs, with fabric_multicasts() */
	uint8_t *lft;
	uint16_t *mft;
	uint8_t *switch_info; /* as on the wire */

	char *identifier;	   /* a topology file's name for it */
	char *name;		   /* a node name map's */
	struct fabric_port *ports; /* by number; only switches use the first */
};

/* A port that answered SMInfo. */
struct fabric_manager {
	uint32_t node;
	uint8_t port;
	uint8_t state; /* enum sm_state */
	uint8_t priority;
	uint32_t activity;
};

/* A port that the SA lists as a receiver in a multicast group. */
struct fabric_member {
	uint16_t mlid, lid;
};

#define SL_UNKNOWN 0xff

/* The SL that the SA gives a route. Only those that decide on a credit loop are asked for. */
struct fabric_path {
	uint16_t slid, dlid;
	uint8_t sl;
};

enum gap_reason {
	GAP_NO_ANSWER,
	GAP_REFUSED, /* with `status` */
	GAP_IMPOSSIBLE,
	GAP_TOO_FAR,
	GAP_TOO_MANY,
	GAP_NO_LID,
	GAP_NOT_ACTIVE, /* the port that asked */
	GAP_OVER_BUDGET,
	GAP_REASONS,
};

/*
 * Something that was asked for, and failed. PART_NODE_INFO concerns the node behind the port,
 * which with GAP_NO_ANSWER is a silent node or a link that loses requests.
 */
struct fabric_gap {
	uint32_t node;
	uint8_t port;
	uint16_t status;
	enum fabric_part part;
	enum gap_reason reason;
};

struct fabric {
	struct fabric_node *nodes;
	struct fabric_manager *managers;
	struct fabric_gap *gaps;
	struct fabric_member *members;
	struct fabric_path *paths;
	uint32_t node_count, manager_count, gap_count, member_count, path_count;

	uint32_t origin;     /* where it was seen from; or else the first adapter */
	uint8_t origin_port; /* an end port of that node */
	uint16_t have;	     /* the parts that were read, but for the gaps */
	uint64_t taken_at;   /* when the counters were read, in ns since 1970; 0 if not known */
	struct map by_guid;  /* after fabric_index() */
};

/* Walking. */

#define fabric_for_each_node(node, fabric)               \
	for (struct fabric_node *node = (fabric)->nodes; \
	     node && node < (fabric)->nodes + (fabric)->node_count; node++)

/* The ports that take a cable. */
#define fabric_for_each_port(port, node)                   \
	for (struct fabric_port *port = &(node)->ports[1]; \
	     port <= &(node)->ports[(node)->port_count]; port++)

/* The ports that have a GUID and a LID: a switch's port 0, and all of other nodes. */
#define fabric_for_each_end_port(port, node)                                     \
	for (struct fabric_port *port = &(node)->ports[!fabric_is_switch(node)]; \
	     port <= &(node)->ports[fabric_is_switch(node) ? 0 : (node)->port_count]; port++)

/* Those of both kinds. */
#define fabric_for_all_ports(port, node)                                         \
	for (struct fabric_port *port = &(node)->ports[!fabric_is_switch(node)]; \
	     port <= &(node)->ports[(node)->port_count]; port++)

/* Each link once, by one of its ends. */
#define fabric_for_each_link(port, fabric)        \
	fabric_for_each_node(node_, fabric)       \
		fabric_for_each_port(port, node_) \
			if (fabric_starts_link(port))

static inline bool fabric_is_switch(const struct fabric_node *node)
{
	return node->type == NODE_SWITCH;
}

static inline struct fabric_node *fabric_node_of(const struct fabric *fabric,
						 const struct fabric_port *port)
{
	return &fabric->nodes[port->node];
}

static inline struct fabric_port *fabric_port_at(const struct fabric *fabric, uint32_t node,
						 unsigned int number)
{
	return &fabric->nodes[node].ports[number];
}

static inline struct fabric_port *fabric_origin(const struct fabric *fabric)
{
	return fabric_port_at(fabric, fabric->origin, fabric->origin_port);
}

/* The far end of the link, or NULL. */
static inline struct fabric_port *fabric_peer(const struct fabric *fabric,
					      const struct fabric_port *port)
{
	return port->peer_port ? fabric_port_at(fabric, port->peer, port->peer_port) : NULL;
}

/* The end port that speaks for @port: itself, or its switch's port 0. */
static inline struct fabric_port *fabric_end_port(const struct fabric *fabric,
						  const struct fabric_port *port)
{
	const struct fabric_node *node = fabric_node_of(fabric, port);

	return &node->ports[fabric_is_switch(node) ? 0 : port->number];
}

/* True for one of a link's two ends. */
static inline bool fabric_starts_link(const struct fabric_port *port)
{
	return port->peer_port && (port->peer == port->node ? port->number < port->peer_port
							    : port->node < port->peer);
}

/* Whether @port is down now, but has counted the loss of a link. */
static inline bool fabric_port_went_down(const struct fabric_port *port)
{
	return port->state == PORT_DOWN && !port->peer_port && port->counters &&
	       port->counters->values[COUNTER_LINK_DOWNED];
}

/* Its name in the node name map, or else its description. */
static inline const char *fabric_node_name(const struct fabric_node *node)
{
	return node->name ? node->name : node->description;
}

/* The port by which a switch sends @lid on, or LFT_NO_PORT. It may be one that does not exist. */
static inline uint8_t fabric_route(const struct fabric_node *node, uint16_t lid)
{
	return lid < node->lft_size ? node->lft[lid] : LFT_NO_PORT;
}

/* The masks that one multicast LID takes in a switch's table. */
static inline unsigned int fabric_mft_positions(const struct fabric_node *node)
{
	return node->port_count / PORTS_PER_MFT_MASK + 1U;
}

/* Whether a switch sends @mlid out of @port. */
bool fabric_multicasts(const struct fabric_node *node, uint16_t mlid, uint8_t port);

/* The table for packets that leave by @port, which has PART_SL2VL; and one entry of it. */
static inline const uint8_t *fabric_port_sl2vl(const struct fabric_port *port, uint8_t in_port)
{
	return port->sl2vl[port->sl2vl_varies ? in_port : 0];
}

static inline uint8_t fabric_port_vl(const struct fabric_port *port, uint8_t in_port, uint8_t sl)
{
	return (uint8_t)bits_get(fabric_port_sl2vl(port, in_port), 4 * (sl & 0xfU), 4);
}

/* The best that it supports; zeroed if that is not known. */
struct link_rate fabric_port_best_rate(const struct fabric_port *port);

/* These take a port that has a peer. A rate is zeroed if the ends did not tell. */
struct link_rate fabric_link_rate(const struct fabric *fabric, const struct fabric_port *port);
/* The best that both ends support. */
struct link_rate fabric_link_best_rate(const struct fabric *fabric, const struct fabric_port *port);

uint32_t fabric_link_count(const struct fabric *fabric);

/* A shortest directed route from the origin to @port. False if there is none. */
bool fabric_path_to(const struct fabric *fabric, const struct fabric_port *port,
		    struct dr_path *path);

/* "PortInfo"; "no answer". */
const char *fabric_part_name(enum fabric_part part);
const char *fabric_gap_reason(const struct fabric_gap *gap);

/* Finding. */

/* For the next and fabric_path_to(), after any change. Discovery and the readers end with it. */
int fabric_index(struct fabric *fabric);

/* By its own GUID or a port's; the first of duplicates; or NULL. */
struct fabric_node *fabric_node_by_guid(const struct fabric *fabric, uint64_t guid);

/*
 * @name is anything that node/name.h knows. *@port is the port that it names, by NODE:PORT, a
 * port's GUID or a LID of an adapter; or NULL if it names the whole node.
 */
int fabric_find(const struct fabric *fabric, const char *name, struct fabric_node **node,
		struct fabric_port **port, struct error *error);

/* An end port, for a search of one's own. */
struct name_candidate fabric_candidate(const struct fabric *fabric, const struct fabric_port *port);

/* Building. What returns an int gives 0 or -ENOMEM, and sets the part's bit in `have`. */

/* Appends a node of which nothing else is known, or gives NULL. Nodes move; ports never do. */
struct fabric_node *fabric_add_node(struct fabric *fabric, enum node_type type, uint8_t port_count);

void fabric_connect(struct fabric_port *a, struct fabric_port *b, struct link_rate rate);
/* Both ends, if there is a link. */
void fabric_disconnect(struct fabric *fabric, struct fabric_port *port);

/* Makes @port support @rate and all below it, as devices of that generation do. */
void fabric_port_support(struct fabric_port *port, struct link_rate rate);

/*
 * Also fills in the members that PortInfo holds, and PART_SUPPORTED. A switch's port 0 must come
 * first, since it says how to read the other ports' speeds.
 */
int fabric_set_port_info(struct fabric *fabric, struct fabric_port *port, const uint8_t *info);
int fabric_set_switch_info(struct fabric_node *node, const uint8_t *info);
int fabric_set_counters(struct fabric_port *port, const struct counts *counts);
int fabric_set_pkey(struct fabric_port *port, uint16_t index, uint16_t pkey);

/* A port's first table stands for all its ports of entry, until they are given their own. */
int fabric_set_sl2vl(struct fabric *fabric, struct fabric_port *port, uint8_t in_port,
		     const uint8_t table[static SL2VL_SIZE]);

/* For @count LIDs from @lid on, all unicast. */
int fabric_set_routes(struct fabric_node *node, uint16_t lid, const uint8_t *ports, size_t count);

/* @mask has the ports from 16 * @position on, the lowest in bit 0. */
int fabric_set_multicast(struct fabric_node *node, uint16_t mlid, uint8_t position, uint16_t mask);

int fabric_add_manager(struct fabric *fabric, struct fabric_manager manager);
int fabric_add_gap(struct fabric *fabric, struct fabric_gap gap);

/* Appends what a walk reads of @node, its firmware and its name, without its links. */
struct fabric_node *fabric_add_copy(struct fabric *fabric, const struct fabric_node *node);
/* All nodes so, with the links, the managers and their gaps. @copy is empty, and gets indexed. */
int fabric_copy(struct fabric *copy, const struct fabric *fabric);

/* Leaves what a copy would have. */
void fabric_drop_detail(struct fabric *fabric);
/* The same for those who ask the record's own `have` first. It writes to no node. */
void fabric_hide_detail(struct fabric *fabric);

/* Takes an indexed record, and drops what its origin does not reach. Index it again afterwards. */
int fabric_prune(struct fabric *fabric);

void fabric_free_port(struct fabric_port *port);
void fabric_free_node(struct fabric_node *node);
/* Leaves it empty. */
void fabric_free(struct fabric *fabric);
