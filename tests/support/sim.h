/*
 * A soft subnet on simulated time, with one pretended program that may send from any end port.
 * A failure to set up aborts, so this serves fuzz targets as well as cmocka tests.
 */
#pragma once

#include "gsad/node/link.h"
#include "gsad/sm/sm.h"
#include "gsad/subnet/fault.h"

#define SIM_INBOX_SIZE 64

struct sim_message {
	struct node_port *local;
	struct mad_address peer;
	uint32_t length;
	union {
		uint8_t data[MAD_SIZE]; /* the first packet */
		struct umad_hdr header;
		struct umad_smp smp;
	};
};

struct sim {
	struct gsa_settings settings; /* the defaults, unless set before sim_start() */
	uint64_t seed;
	struct timers timers;
	uint64_t now;
	struct core core;
	struct subnet *subnet;
	struct sm *sm; /* NULL when cold */

	struct subnet_programs programs;
	bool takes_requests; /* as well as the responses to its own */
	uint32_t last_tid;
	uint64_t received;			  /* all messages so far */
	struct sim_message inbox[SIM_INBOX_SIZE]; /* the latest, by their number */
	uint8_t *whole;				  /* all of the very last one */
};

/* Only the clock and the core, for tests that bring a port of their own. @sim starts zeroed. */
void sim_start_core(struct sim *sim);
/* @source is a shape or a file. */
void sim_start(struct sim *sim, const char *source, bool cold);
/* Aborts if a buffer or a timer is left over. Leaves @sim zeroed. */
void sim_stop(struct sim *sim);

/* Lets time pass, firing each timer at its moment. 0 runs what is due now. */
void sim_advance(struct sim *sim, uint64_t duration);

/* "h0:1", "leaf0:0". */
struct node_port *sim_port(struct sim *sim, const char *name);

/* Applies a fault in gsactl's words, such as "link down h1:1". */
struct fault sim_fault(struct sim *sim, const char *format, ...) PRINTF(2, 3);

/* Unlike the fault `node reboot`, it is over before any manager can notice. */
static inline void sim_power_cycle(struct node *node)
{
	node_set_power(node, false);
	node_set_power(node, true);
}

/* A request from @from to @lid, with its header and TID filled in. */
struct sim_message sim_request(struct sim *sim, struct node_port *from, uint16_t lid,
			       uint8_t mgmt_class, uint8_t method, uint16_t attribute,
			       uint32_t modifier);

/* A directed SMP along @path: "" for the node itself, or "1,3,2". */
struct sim_message sim_directed(struct sim *sim, struct node_port *from, const char *path,
				uint8_t method, uint16_t attribute, uint32_t modifier);

void sim_send(struct sim *sim, const struct sim_message *message);

/* Sends, and runs what is due now. Returns the response, or NULL if none has come by then. */
const struct sim_message *sim_ask(struct sim *sim, const struct sim_message *request);

/* The status of that response, or SIM_NO_ANSWER. */
#define SIM_NO_ANSWER (-1)
int sim_status(struct sim *sim, const struct sim_message *request);

/* The last message that the program got. */
const struct sim_message *sim_last(const struct sim *sim);

static inline uint64_t sim_drops(const struct sim *sim, enum drop_reason reason)
{
	return sim->subnet->port.stats.drops[reason];
}
