/* A soft port's performance counters. They saturate, and do not wrap. */
#pragma once

#include "gsad/node/node.h"
#include "gsad/wire/counter.h"

enum counter_view {
	VIEW_WIDE,
	VIEW_NARROW,
};

uint64_t counter_read(const struct node_port *port, enum counter counter, enum counter_view view,
		      uint64_t now);

/* Allocates the basic counters, after which no change to them can fail. Returns 0 or -ENOMEM. */
int port_prepare_counters(struct node_port *port);
/* Likewise for any counter, and the others of its attribute. */
int port_prepare_counter(struct node_port *port, enum counter counter);
void port_free_counters(struct node_port *port);

/* Prepares the counter, and loses the value if that fails. */
void counter_write(struct node_port *port, enum counter counter, enum counter_view view,
		   uint64_t value, uint64_t now);

/* To both views. Likewise. */
void counter_add(struct node_port *port, enum counter counter, uint64_t amount);

/* Makes a counter rise by itself; 0 stops that. Returns 0 or -ENOMEM. */
int counter_ramp(struct node_port *port, enum counter counter, uint64_t per_second, uint64_t now);
uint64_t counter_ramp_rate(const struct node_port *port, enum counter counter);

/* What flows of data add each second to the counters of one direction of a link. */
struct link_load {
	uint64_t words, packets;
	uint64_t wait; /* ticks, at the sender */
};

/* These return 0 or -ENOMEM. The load is that from @from to its peer, until it is set again. */
int node_prepare_loads(struct node *node);
int counters_set_load(struct node_port *from, struct link_load load, uint64_t now);
/* Both directions, at this end alone. */
void counters_stop_load(struct node_port *port, uint64_t now);

/* The part of the next that few ports need. */
void counters_count_details(struct node_port *from, uint8_t sl, struct port_traffic traffic);

/* Counts packets that went from @from to its peer. */
static inline void counters_count_traffic(struct node_port *from, uint8_t sl,
					  struct port_traffic traffic)
{
	struct node_port *to = from->peer;

	if (sl || from->counters || to->counters)
		counters_count_details(from, sl, traffic);
	from->transmitted.packets += traffic.packets;
	from->transmitted.words += traffic.words;
	to->received.packets += traffic.packets;
	to->received.words += traffic.words;
}
