/*
 * A port carries MADs. It is one hardware port, or a whole soft subnet: there, each MAD's
 * `local` says which of the many end ports it belongs to.
 *
 * A transport embeds a struct port. It gets buffers from port_receive_buffer(), and hands up
 * MADs with dispatch() and events with port_notify().
 */
#pragma once

#include "gsad/core/answer_limit.h"
#include "gsad/core/drop.h"
#include "gsad/core/pool.h"
#include "gsad/core/timer.h"
#include "gsad/util/map.h"
#include "gsad/util/random.h"
#include "gsad/wire/port_event.h"

#define PORT_NAME_SIZE 80

struct mad_class;
struct port;

struct port_ops {
	/* Optional. Asks for the class's requests; 0 or a negative errno. */
	int (*claim)(struct port *port, const struct mad_class *mad_class);
	void (*release)(struct port *port, const struct mad_class *mad_class);
	/* Always takes the buffer, and never calls back from inside. */
	void (*send)(struct port *port, struct mad *mad);
	/* Optional. The index of @local's P_Key for a partition, or -1. */
	int (*find_partition)(const struct node_port *local, uint16_t pkey);
};

/* What all ports of a process share. */
struct core {
	struct timers *timers;
	struct random random;
	struct pool pool;
	struct list taps;
};

struct port_stats {
	uint64_t received[UINT8_MAX + 1]; /* by management class */
	uint64_t sent[UINT8_MAX + 1];
	uint64_t drops[DROP_COUNT];
	uint64_t refused;  /* requests that were answered with an error */
	uint64_t timeouts; /* transactions that got no answer */
};

/* Embedded in whoever follows port events. It may remove itself, and no other, when called. */
struct port_listener {
	struct list link;
	void (*event)(struct port_listener *listener, struct node_port *local,
		      enum port_event event);
};

enum tap_point {
	TAP_SENT,     /* leaving mad->local; on a soft subnet, any node's or program's MAD */
	TAP_RECEIVED, /* at mad->local, likewise */
	TAP_DROPPED,
	TAP_REFUSED, /* about to be answered with an error */
};

/* Embedded in whoever sees the traffic of all ports. @why is NULL for a MAD that goes on. */
struct port_tap {
	struct list link;
	void (*see)(struct port_tap *tap, const struct port *port, const struct mad *mad,
		    enum tap_point point, const char *why);
};

struct port {
	const struct port_ops *ops;
	struct core *core;
	char name[PORT_NAME_SIZE];

	uint32_t send_depth; /* the values in force: a transport may lower them */
	uint32_t recv_depth;
	uint32_t sending;   /* sends queued or awaiting an answer */
	uint32_t receiving; /* MADs received and not yet finished */
	struct pool_share shares[2];
	struct port_stats stats;
	struct answer_limit *answer_limits; /* for QP0 and QP1, or NULL */

	struct list services;
	struct list listeners;

	struct {
		uint32_t window; /* most in flight; the rest wait their turn */
		uint32_t last_id;
		uint32_t in_flight_count;
		struct map by_id;
		struct list in_flight;
		struct list waiting;
		bool closed;
		/*
		 * Lets the transport block for a moment after an answer, for the next. Only for a
		 * program with nothing else to do: timers can be some tens of milliseconds late.
		 */
		bool linger;
	} transactions;
};

/* The caller seeds core->random. */
void core_init(struct core *core, struct timers *timers, const struct gsa_settings *settings);

int port_init(struct port *port, const struct port_ops *ops, struct core *core, const char *name,
	      const struct gsa_settings *settings, struct error *error);

/* Completes what transactions are left with -ENODEV. No buffer may be held any more. */
void port_destroy(struct port *port);

/* A zeroed MAD to send from @local, or NULL, counted as a drop. */
struct mad *port_send_buffer(struct port *port, struct node_port *local, enum management_qp qp);

/* Likewise for one that has arrived, within RecvQDepth. */
struct mad *port_receive_buffer(struct port *port, struct node_port *local, enum management_qp qp);

/* Takes the buffer, and sends it to mad->peer, within SendQDepth. Nothing is called back. */
void port_send(struct port *port, struct mad *mad);

/* Counts a drop and shows it to the taps. port_drop() also frees the MAD. */
void port_count_drop(struct port *port, const struct mad *mad, enum drop_reason reason);
void port_drop(struct port *port, struct mad *mad, enum drop_reason reason);

/* For transports: counts a MAD by class and shows it to the taps. */
void port_count_sent(struct port *port, const struct mad *mad);
void port_count_received(struct port *port, const struct mad *mad);

void port_show(struct port *port, const struct mad *mad, enum tap_point point, const char *why);
void port_notify(struct port *port, struct node_port *local, enum port_event event);

static inline uint64_t port_now(const struct port *port)
{
	return timers_now(port->core->timers);
}
