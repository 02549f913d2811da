/*
 * Asks a port and its neighbour what the kernel does not know: which rates they support, the
 * neighbour's counters, and whether that switch still has an uplink. It only reads, one MAD at a
 * time. A key that forbids this makes each try a violation, so silence brings a growing pause.
 */
#pragma once

#include "gsad/core/transaction.h"
#include "gsad/health/health.h"
#include "gsad/node/node.h"

struct retry {
	uint64_t due;
	uint64_t pause; /* 0 after a success */
};

struct probe {
	/* The owner fills these in, and zeroes the rest. */
	struct port *port;
	struct node_port *local;
	uint8_t first_hop; /* the port by which its SMPs leave */
	struct health *health;
	void (*done)(struct probe *probe); /* after each round, but not from inside a call here */

	/* As the port's own agent has them. */
	struct link_rate rate;
	char description[NODE_DESCRIPTION_SIZE + 1];

	struct transaction request;
	void (*take)(struct probe *probe, const uint8_t *data);
	struct retry survey, counters;
	bool surveyed;
	bool thorough;
	unsigned int rounds;

	struct link_abilities support[LINK_ENDS];
	struct health_peer peer;
	uint8_t node_info[NODE_INFO_SIZE];
	uint8_t end_port[SMP_DATA_SIZE];

	/* The search for an uplink. */
	uint8_t candidate;
	uint8_t untried;
	bool trusted;  /* peer.uplink has led to a switch since the last survey */
	bool had_some; /* so finding none means that they are lost */
};

/* Starts a round, unless one runs. Only a @thorough one always repeats a vain search. */
void probe_poll(struct probe *probe, bool thorough);

/* After the link or its addresses have changed: drops the round, and starts anew at the next. */
void probe_reset(struct probe *probe, bool ends_pauses);

static inline bool probe_is_busy(const struct probe *probe)
{
	return transaction_running(&probe->request);
}

/* A Get of the PortCounters of port @number at @lid, with all but the callback filled in. */
void prepare_port_counters(struct transaction *request, struct node_port *local, uint16_t lid,
			   uint8_t number);
