/* Fills a record from a live fabric, by directed routes. It only ever sends Gets. */
#pragma once

#include "gsad/core/transaction.h"
#include "gsad/fabric/fabric.h"
#include "gsad/sa_client/client.h"

/* Every walk reads these. */
#define PARTS_OF_WALK \
	(PART_NODE_INFO | PART_DESCRIPTION | PART_SWITCH_INFO | PART_PORT_INFO | PART_SUPPORTED)
#define PARTS_ALL                                                                           \
	(PARTS_OF_WALK | PART_FIRMWARE | PART_LFT | PART_MFT | PART_COUNTERS | PART_PKEYS | \
	 PART_SL2VL | PART_MANAGERS | PART_MEMBERS | PART_PATHS)

/* Switches forward directed routes in firmware, so the first one bears all SMPs in flight. */
#define GENTLE_SMP_WINDOW 2

struct discovery;

struct discovery_request {
	struct port *port;
	struct node_port *local;
	struct sa_client *sa; /* for PART_MEMBERS and PART_PATHS, which NULL leaves out */
	struct transaction_policy policy;
	uint64_t m_key;
	int pkey_index; /* negative for the default partition's */

	uint16_t parts;	     /* beside PARTS_OF_WALK */
	uint32_t smp_window; /* requests in flight; no node gets more than two at a time */
	uint32_t gmp_window; /* likewise for counters and firmware, which go by LID */
	uint64_t budget;     /* of requests, or 0; what is over it becomes gaps */
	struct pace *pace;   /* optional; it does not bound what is asked of the SA */
	uint64_t wall_time;  /* now, in ns since 1970 */

	/*
	 * Called once, and never from inside a function below. @error is 0; -ETIMEDOUT or -EPROTO
	 * if the local node did not answer, or made no sense; -ENODEV or -ENOMEM.
	 */
	void (*done)(void *context, int error);
	void *context;
};

struct discovery_progress {
	const char *phase; /* "links", "tables", "counters", "the SA" */
	uint64_t requests;
	uint32_t overdue;
};

/*
 * Fills the empty @fabric, which grows until the end. Its nodes are then put in an order
 * that does not depend on who answered first: switches, adapters and routers, each by GUID.
 * Returns NULL if there is no memory.
 */
struct discovery *discovery_start(struct fabric *fabric, const struct discovery_request *request);

/*
 * Reads some nodes again, with their links, in a record from the same local port. Nodes keep their
 * indices: new ones are appended, and one that has gone stays without its links.
 */
struct discovery *discovery_reread(struct fabric *fabric, const uint32_t *nodes, uint32_t count,
				   const struct discovery_request *request);

/*
 * Makes a record that was read again like a fresh one: without what is out of reach, and in order.
 * Returns 0 or -ENOMEM.
 */
int discovery_tidy(struct fabric *fabric);

struct discovery_progress discovery_progress(const struct discovery *discovery);

/* Cancels it if it still runs, with no call of done(), and frees it. done() may call this. */
void discovery_stop(struct discovery *discovery);
