/* Discovery from within. A new part of the record is a step, and a line in a phase's plan. */
#pragma once

#include "gsad/discover/discover.h"

/* One request, or a run of them. */
struct job {
	const struct step *step;
	uint32_t node;
	uint8_t port;
	uint32_t index; /* a block of a table, or whatever else the step counts */
	uint32_t count; /* of the run; 0 is taken for 1 */
};

enum step_flag {
	STEP_BY_PORT = 1 << 0,	/* a run counts ports, not indices */
	STEP_OF_NODE = 1 << 1,	/* the port is only the way there */
	STEP_BEYOND = 1 << 2,	/* it is for the node behind the port */
	STEP_FIRST = 1 << 3,	/* that agent has not answered before, and may be dead */
	STEP_OPTIONAL = 1 << 4, /* a refusal is no gap */
};

/* A kind of request. */
struct step {
	enum fabric_part part;
	uint8_t mgmt_class; /* 0 for an SMP */
	uint16_t attribute;
	unsigned int flags;
	/* Optional. Completes the request, or returns false if it is not needed. */
	bool (*prepare)(struct discovery *discovery, struct job job, struct transaction *request);
	/* @data is an SMP's data, or else the whole response. These return 0 or a fatal errno. */
	int (*take)(struct discovery *discovery, struct job job, const uint8_t *data);
	/* Optional, and in place of noting @gap. */
	int (*fail)(struct discovery *discovery, struct job job, struct fabric_gap gap);
};

/* What discovery keeps for a node. */
struct visit {
	struct list link; /* among those that are ready to send */
	struct job *jobs; /* those from `next` on are waiting */
	uint32_t next, job_count;
	uint8_t in_flight;
	uint8_t silences; /* requests in a row that got no answer */

	uint32_t node;
	bool wanted;	     /* read by this run */
	struct dr_path path; /* to a switch */
	struct visit *twin;  /* the next node with its GUID */
	struct pma_abilities abilities;
	bool lacks_fec;
	bool all_sl2vl; /* are asked for */
	uint16_t mft_blocks;
};

struct discovery {
	struct discovery_request request;
	struct fabric *fabric;
	struct visit **visits; /* by node */
	uint32_t visit_count;
	struct map by_guid; /* of visits */
	uint32_t twins;
	uint32_t firmware_silences;
	bool rereading;
	uint64_t started_at;
	const struct phase *phase;
	struct sa_parts *sa_parts; /* after the last phase */

	/* The window. */
	struct list ready;	/* of visits */
	struct list busy, idle; /* of slots */
	struct timer timer;
	uint32_t size, in_flight, overdue;
	uint64_t requests;
	int error;
	void (*drained)(struct discovery *discovery);
};

static inline struct fabric_node *job_node(const struct discovery *discovery, struct job job)
{
	return &discovery->fabric->nodes[job.node];
}

static inline struct fabric_port *job_port(const struct discovery *discovery, struct job job)
{
	return fabric_port_at(discovery->fabric, job.node, job.port);
}

static inline struct job job_for(const struct step *step, const struct fabric_port *port)
{
	return (struct job){ .step = step, .node = port->node, .port = port->number };
}

static inline struct job run_for(const struct step *step, const struct fabric_port *port,
				 uint32_t index, uint32_t count)
{
	return (struct job){ step, port->node, port->number, index, count };
}

/* What returns an int gives 0 or -ENOMEM. */

/* Calls discovery->drained when no job is left, or at once after a fatal discovery->error. */
void window_run(struct discovery *discovery);
int window_add(struct discovery *discovery, struct job job);
void window_destroy(struct discovery *discovery);

/* Fills in all but the callback. False if the job is not needed, or has no way there any more. */
bool job_prepare(struct discovery *discovery, struct job job, struct transaction *request);
int job_fail(struct discovery *discovery, struct job job, enum gap_reason reason, uint16_t status);

/* For a step's prepare(). */
bool select_port(struct discovery *discovery, struct job job, struct transaction *request);

int walk_from_origin(struct discovery *discovery);
/* Takes up the nodes that the record has, and the routes to them, for the next. */
int walk_recall(struct discovery *discovery);
int walk_from_node(struct discovery *discovery, uint32_t index);
/* The requests for a node that the walk has added, or for one more port of an adapter. */
int plan_node(struct discovery *discovery, const struct fabric_port *port);
int plan_port(struct discovery *discovery, const struct fabric_port *port);
/* The other end of a link, unless its whole node is read anyway. */
int plan_far_port(struct discovery *discovery, const struct fabric_port *port);
int plan_probe(struct discovery *discovery, const struct fabric_port *port);

int plan_tables(struct discovery *discovery, struct fabric_node *node);
int plan_counters(struct discovery *discovery, struct fabric_node *node);

/* Puts the nodes, unless they are to @stay, and the gaps and managers in order. */
int fabric_sort(struct fabric *fabric, bool stay);
