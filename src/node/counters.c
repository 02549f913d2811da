#include "gsad/node/counters.h"

#include <errno.h>
#include <stdlib.h>

#include "gsad/util/saturate.h"
#include "gsad/util/time.h"

struct ramp {
	uint64_t per_second;
	uint64_t since;
	uint64_t booked; /* how much of its rise is in the counter already */
};

/*
 * A counter that rises with others, its leaders, and is reset apart from them. It costs nothing
 * until it is read. All data is on VL 0, and each packet earns one update of the credits.
 */
static const struct follower {
	enum counter counter, leader;
	uint8_t leaders;
} followers[] = {
	{ COUNTER_OP_RCV_PACKETS, COUNTER_RCV_PACKETS, 1 },
	{ COUNTER_OP_RCV_DATA, COUNTER_RCV_DATA, 1 },
	{ COUNTER_XMIT_FLOW_PACKETS, COUNTER_RCV_PACKETS, 1 },
	{ COUNTER_RCV_FLOW_PACKETS, COUNTER_XMIT_PACKETS, 1 },
	{ COUNTER_VL_OP_PACKETS, COUNTER_RCV_PACKETS, 1 },
	{ COUNTER_VL_OP_DATA, COUNTER_RCV_DATA, 1 },
	{ COUNTER_VL_XMIT_WAIT, COUNTER_XMIT_WAIT, 1 },
	{ COUNTER_VL_CONGESTION, COUNTER_LIFETIME_DISCARDS, 2 },
	{ COUNTER_RCV_FECN, COUNTER_SL_RCV_FECN, SL_COUNT },
	{ COUNTER_RCV_BECN, COUNTER_SL_RCV_BECN, SL_COUNT },
	{ COUNTER_XMIT_TIME_CONGESTED, COUNTER_XMIT_WAIT, 1 },
	{ COUNTER_VL_XMIT_TIME_CONGESTED, COUNTER_XMIT_WAIT, 1 },
};

struct port_counters {
	uint64_t wide[BASIC_COUNTERS];
	uint64_t narrow[NARROW_COUNTERS];
	uint64_t offsets[ARRAY_SIZE(followers)]; /* from the sum of its leaders, modulo 2^64 */
	uint64_t *rest;	    /* the counters after the basic ones; NULL until one is written */
	struct ramp *ramps; /* by counter; NULL until one is set */
};

/* The counters that flows of data move follow each other. */
#define FIRST_LOADED COUNTER_XMIT_DATA
#define LAST_LOADED COUNTER_XMIT_WAIT

/* Apart from port_counters, since all to all traffic loads every port of a subnet. */
struct port_load {
	struct ramp ramps[LAST_LOADED - FIRST_LOADED + 1];
	uint64_t waited;
};

/* The total that @counter is the same as while all packets are unicast and on SL 0, or itself. */
static ALWAYS_INLINE enum counter total_of(enum counter counter)
{
	switch (counter) {
	case COUNTER_XMIT_DATA_SL:
		return COUNTER_XMIT_DATA;
	case COUNTER_RCV_DATA_SL:
		return COUNTER_RCV_DATA;
	case COUNTER_UNICAST_XMIT_PACKETS:
		return COUNTER_XMIT_PACKETS;
	case COUNTER_UNICAST_RCV_PACKETS:
		return COUNTER_RCV_PACKETS;
	default:
		return counter;
	}
}

static struct port_load *load_of(const struct node_port *port)
{
	return port->node->loads ? &port->node->loads[port->number] : NULL;
}

/* Most ports only ever carry packets on SL 0, and need nothing more than their totals. */
static ALWAYS_INLINE uint64_t read_totals(const struct node_port *port, enum counter counter)
{
	switch (total_of(counter)) {
	case COUNTER_XMIT_DATA:
		return port->transmitted.words;
	case COUNTER_RCV_DATA:
		return port->received.words;
	case COUNTER_XMIT_PACKETS:
		return port->transmitted.packets;
	case COUNTER_RCV_PACKETS:
		return port->received.packets;
	case COUNTER_XMIT_WAIT:
		return load_of(port) ? load_of(port)->waited : 0;
	default:
		return 0;
	}
}

static uint64_t ramp_unbooked(const struct ramp *ramp, uint64_t now)
{
	double rise = (double)ramp->per_second * (double)(now - ramp->since) / SECOND;

	return rise < (double)UINT64_MAX ? (uint64_t)rise - ramp->booked : UINT64_MAX;
}

static uint64_t unbooked(const struct port_counters *counters, enum counter counter, uint64_t now)
{
	return counters->ramps ? ramp_unbooked(&counters->ramps[counter], now) : 0;
}

static uint64_t unbooked_load(const struct port_load *load, enum counter counter, uint64_t now)
{
	counter = total_of(counter);
	if (counter < FIRST_LOADED || counter > LAST_LOADED)
		return 0;
	return ramp_unbooked(&load->ramps[counter - FIRST_LOADED], now);
}

static bool has_memory(const struct port_counters *counters, enum counter counter)
{
	return counter < BASIC_COUNTERS || counters->rest;
}

static uint64_t *stored(struct port_counters *counters, enum counter counter,
			enum counter_view view)
{
	if (counter >= BASIC_COUNTERS)
		return &counters->rest[counter - BASIC_COUNTERS];
	return &(view == VIEW_NARROW ? counters->narrow : counters->wide)[counter];
}

static uint64_t read_stored(struct port_counters *counters, enum counter counter,
			    enum counter_view view, uint64_t now)
{
	if (!has_memory(counters, counter))
		return 0;
	return saturating_add(*stored(counters, counter, view), unbooked(counters, counter, now));
}

/* Without what it has from its leaders. */
static uint64_t read_own(const struct node_port *port, enum counter counter, enum counter_view view,
			 uint64_t now)
{
	uint64_t value = port->counters ? read_stored(port->counters, counter, view, now)
					: read_totals(port, counter);

	return load_of(port) ? saturating_add(value, unbooked_load(load_of(port), counter, now))
			     : value;
}

static uint64_t sum_of_leaders(const struct node_port *port, const struct follower *follower,
			       uint64_t now)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < follower->leaders; i++)
		sum += read_own(port, follower->leader + i, VIEW_WIDE, now);
	return sum;
}

static NOINLINE uint64_t read_with_leaders(const struct node_port *port, enum counter counter,
					   enum counter_view view, uint64_t now)
{
	uint64_t own = read_own(port, counter, view, now);

	for (size_t i = 0; counter >= BASIC_COUNTERS && i < ARRAY_SIZE(followers); i++) {
		uint64_t offset = port->counters ? port->counters->offsets[i] : 0;

		if (followers[i].counter == counter)
			return saturating_add(own,
					      sum_of_leaders(port, &followers[i], now) + offset);
	}
	return own;
}

uint64_t counter_read(const struct node_port *port, enum counter counter, enum counter_view view,
		      uint64_t now)
{
	/* The common case is kept short, since one Get reads some twenty counters. */
	if (counter < BASIC_COUNTERS && !port->counters && !port->node->loads)
		return read_totals(port, counter);
	return read_with_leaders(port, counter, view, now);
}

static void add(struct port_counters *counters, enum counter counter, uint64_t amount)
{
	uint64_t *wide = stored(counters, counter, VIEW_WIDE);

	*wide = saturating_add(*wide, amount);
	if (counter < NARROW_COUNTERS)
		counters->narrow[counter] = saturating_add(counters->narrow[counter], amount);
}

int port_prepare_counters(struct node_port *port)
{
	if (port->counters)
		return 0;
	port->counters = calloc(1, sizeof(*port->counters));
	if (!port->counters)
		return -ENOMEM;
	for (enum counter counter = 0; counter < BASIC_COUNTERS; counter++)
		add(port->counters, counter, read_totals(port, counter));
	return 0;
}

int port_prepare_counter(struct node_port *port, enum counter counter)
{
	if (port_prepare_counters(port))
		return -ENOMEM;
	if (!has_memory(port->counters, counter))
		port->counters->rest = calloc(COUNTER_COUNT - BASIC_COUNTERS, sizeof(uint64_t));
	return has_memory(port->counters, counter) ? 0 : -ENOMEM;
}

void port_free_counters(struct node_port *port)
{
	if (!port->counters)
		return;
	free(port->counters->rest);
	free(port->counters->ramps);
	free(port->counters);
	port->counters = NULL;
}

static void book_ramp(struct port_counters *counters, enum counter counter, uint64_t now)
{
	uint64_t amount = unbooked(counters, counter, now);

	if (!amount)
		return;
	add(counters, counter, amount);
	counters->ramps[counter].booked += amount;
}

/* Moves what the flows have added so far into the totals and the counters. */
static void book_load(struct node_port *port, uint64_t now)
{
	struct port_load *load = load_of(port);
	uint64_t *const totals[] = { &port->transmitted.words, &port->received.words,
				     &port->transmitted.packets, &port->received.packets,
				     &load->waited };

	for (enum counter counter = 0; port->counters && counter < BASIC_COUNTERS; counter++)
		add(port->counters, counter, unbooked_load(load, counter, now));
	for (size_t i = 0; i < ARRAY_SIZE(totals); i++) {
		uint64_t amount = ramp_unbooked(&load->ramps[i], now);

		load->ramps[i].booked += amount;
		*totals[i] = saturating_add(*totals[i], amount);
	}
}

/* A follower starts afresh when it is written, and keeps what its leader loses. */
static void part_from_followers(struct node_port *port, enum counter counter, uint64_t loss,
				uint64_t now)
{
	for (size_t i = 0; i < ARRAY_SIZE(followers); i++) {
		const struct follower *follower = &followers[i];

		if (counter == follower->counter)
			port->counters->offsets[i] = -sum_of_leaders(port, follower, now);
		else if (counter >= follower->leader &&
			 counter < follower->leader + follower->leaders)
			port->counters->offsets[i] += loss;
	}
}

void counter_write(struct node_port *port, enum counter counter, enum counter_view view,
		   uint64_t value, uint64_t now)
{
	uint64_t *old;

	if (port_prepare_counter(port, counter))
		return;
	if (load_of(port))
		book_load(port, now);
	book_ramp(port->counters, counter, now);
	old = stored(port->counters, counter, view);
	if (view == VIEW_WIDE)
		part_from_followers(port, counter, *old - MIN(*old, value), now);
	*old = value;
}

void counter_add(struct node_port *port, enum counter counter, uint64_t amount)
{
	if (!port_prepare_counter(port, counter))
		add(port->counters, counter, amount);
}

int counter_ramp(struct node_port *port, enum counter counter, uint64_t per_second, uint64_t now)
{
	struct port_counters *counters;

	if (port_prepare_counter(port, counter))
		return -ENOMEM;
	counters = port->counters;
	book_ramp(counters, counter, now);
	if (!counters->ramps)
		counters->ramps = calloc(COUNTER_COUNT, sizeof(*counters->ramps));
	if (!counters->ramps)
		return -ENOMEM;
	counters->ramps[counter] = (struct ramp){ .per_second = per_second, .since = now };
	return 0;
}

uint64_t counter_ramp_rate(const struct node_port *port, enum counter counter)
{
	return port->counters && port->counters->ramps ? port->counters->ramps[counter].per_second
						       : 0;
}

int node_prepare_loads(struct node *node)
{
	if (!node->loads)
		node->loads = calloc(node->port_count + 1U, sizeof(*node->loads));
	return node->loads ? 0 : -ENOMEM;
}

static void set_rate(struct node_port *port, enum counter counter, uint64_t per_second,
		     uint64_t now)
{
	struct ramp *ramp = load_of(port) ? &load_of(port)->ramps[counter - FIRST_LOADED] : NULL;

	if (!ramp || ramp->per_second == per_second)
		return;
	if (ramp->per_second)
		book_load(port, now);
	*ramp = (struct ramp){ .per_second = per_second, .since = now };
}

int counters_set_load(struct node_port *from, struct link_load load, uint64_t now)
{
	if (load.words && (node_prepare_loads(from->node) || node_prepare_loads(from->peer->node)))
		return -ENOMEM;
	set_rate(from, COUNTER_XMIT_DATA, load.words, now);
	set_rate(from, COUNTER_XMIT_PACKETS, load.packets, now);
	set_rate(from, COUNTER_XMIT_WAIT, load.wait, now);
	set_rate(from->peer, COUNTER_RCV_DATA, load.words, now);
	set_rate(from->peer, COUNTER_RCV_PACKETS, load.packets, now);
	return 0;
}

void counters_stop_load(struct node_port *port, uint64_t now)
{
	for (enum counter counter = FIRST_LOADED; counter <= LAST_LOADED; counter++)
		set_rate(port, counter, 0, now);
}

void counters_count_details(struct node_port *from, uint8_t sl, struct port_traffic traffic)
{
	struct node_port *to = from->peer;

	if (from->counters || (sl && !port_prepare_counters(from))) {
		add(from->counters, COUNTER_XMIT_DATA, traffic.words);
		add(from->counters, COUNTER_XMIT_DATA_SL + sl % SL_COUNT, traffic.words);
		add(from->counters, COUNTER_XMIT_PACKETS, traffic.packets);
		add(from->counters, COUNTER_UNICAST_XMIT_PACKETS, traffic.packets);
	}
	if (to->counters || (sl && !port_prepare_counters(to))) {
		add(to->counters, COUNTER_RCV_DATA, traffic.words);
		add(to->counters, COUNTER_RCV_DATA_SL + sl % SL_COUNT, traffic.words);
		add(to->counters, COUNTER_RCV_PACKETS, traffic.packets);
		add(to->counters, COUNTER_UNICAST_RCV_PACKETS, traffic.packets);
	}
}
