/*
 * A soft subnet: nodes, links and forwarding behind one struct port. gsad's own services and
 * transactions use that port as they would a hardware one. Attached programs use the calls below.
 */
#pragma once

#include "gsad/fabric/fabric.h"
#include "gsad/node/node_set.h"
#include "gsad/sma/sma.h"
#include "gsad/util/tally.h"

/* What slow links hold up. The bytes are those of long messages; an empty link takes any one. */
#define LINK_MAX_DELAYED 1024
#define LINK_MAX_DELAYED_BYTES ((size_t)16 << 20)
#define SUBNET_MAX_DELAYED_BYTES ((size_t)128 << 20)

struct subnet_options {
	const struct gsa_settings *settings;
	uint64_t seed; /* for lossy links */
	bool cold;     /* the ports wait in Init, even if the record has what a manager had set */
};

/* Embedded in whoever stands for the programs. */
struct subnet_programs {
	/*
	 * Sees each MAD that reaches a port whose `attached` is set, after the key checks, unless
	 * the SMA or PMA answers it. mad->peer is the sender. Returns whether a program took it;
	 * the subnet frees it either way. If none did, gsad's own services get it, and failing
	 * those a Get or Set is answered with 0x000c. gsad's own TIDs have a top half of 0.
	 */
	bool (*offer)(struct subnet_programs *programs, const struct mad *mad);
};

/* Embedded in whoever makes a node an adapter of the kernel, which then stands for its programs. */
struct node_driver {
	/* Gets each MAD that is neither for the node's firmware nor for gsad, as offer() would. */
	void (*receive)(struct node_driver *driver, const struct mad *mad);
	/* The node may have changed with no event. An SMP that did so has yet to be answered. */
	void (*look_again)(struct node_driver *driver);
	bool takes_smps; /* the firmware has no SMA */
};

static inline void node_tell_driver(const struct node *node)
{
	if (node->driver)
		node->driver->look_again(node->driver);
}

/* Embedded in the built-in SM: the first program has taken issm, or the last has let it go. */
struct subnet_sm {
	void (*step_aside)(struct subnet_sm *sm);
	void (*take_over)(struct subnet_sm *sm);
	bool (*is_sweeping)(struct subnet_sm *sm);
};

struct subnet {
	struct port port;
	struct node_port *origin;	  /* the default node's port */
	struct subnet_programs *programs; /* may be NULL */
	struct subnet_sm *sm;		  /* likewise */

	struct sma sma;
	struct service pma, cc, mellanox;
	struct list outbox; /* sent, and not yet on their way */
	struct timer outbox_timer;
	bool running;
	struct known_route *known_routes;
	struct {
		struct list standing; /* see fault.h */
		struct map by_place;
		uint64_t last_serial;
		uint32_t lossy_nodes;
		struct list timed, restarts;
		struct map timed_by_place, restarts_by_node;
		struct tally delayed_bytes; /* by link */
	} faults;
	uint64_t seed;
	uint32_t managers; /* ports whose issm is held */
	struct node_set nodes;
};

int subnet_create(struct subnet **created, struct core *core, const struct fabric *fabric,
		  const struct subnet_options *options, struct error *error);
void subnet_destroy(struct subnet *subnet);

/* False for a directed route that the kernel would refuse to send, with EINVAL. */
bool subnet_can_send(const struct node_port *local, const struct umad_smp *smp);

/* The kernel moves a directed SMP's hop pointer over its own node. This moves it back. */
void subnet_take_back_hop(struct umad_smp *smp);

/*
 * Takes a program's MAD, in a buffer from port_receive_buffer() with `peer` filled in, and
 * carries it and all that it causes as far as they can go now. So offer() may be called from
 * inside; a MAD injected from there is carried before the outer call returns.
 */
void subnet_inject(struct subnet *subnet, struct mad *mad);

/* A program has opened or closed the port's issm. The caller allows one holder per port. */
void subnet_hold_sm(struct subnet *subnet, struct node_port *port);
void subnet_release_sm(struct subnet *subnet, struct node_port *port);
