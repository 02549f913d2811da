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

struct port_counters {
	uint64_t wide[COUNTER_COUNT];
	uint64_t narrow[NARROW_COUNTERS];
	struct ramp *ramps; /* by counter; NULL until one is set */
};

/* Most ports only ever carry packets on SL 0, and need nothing more than their totals. */
static uint64_t read_totals(const struct node_port *port, enum counter counter)
{
	switch (counter) {
	case COUNTER_XMIT_DATA:
	case COUNTER_XMIT_DATA_SL:
		return port->transmitted.words;
	case COUNTER_RCV_DATA:
	case COUNTER_RCV_DATA_SL:
		return port->received.words;
	case COUNTER_XMIT_PACKETS:
	case COUNTER_UNICAST_XMIT_PACKETS:
		return port->transmitted.packets;
	case COUNTER_RCV_PACKETS:
	case COUNTER_UNICAST_RCV_PACKETS:
		return port->received.packets;
	default:
		return 0;
	}
}

static uint64_t unbooked(const struct port_counters *counters, enum counter counter, uint64_t now)
{
	const struct ramp *ramp;
	double rise;

	if (!counters->ramps)
		return 0;
	ramp = &counters->ramps[counter];
	rise = (double)ramp->per_second * (double)(now - ramp->since) / SECOND;
	return rise < (double)UINT64_MAX ? (uint64_t)rise - ramp->booked : UINT64_MAX;
}

uint64_t counter_read(const struct node_port *port, enum counter counter, enum counter_view view,
		      uint64_t now)
{
	const struct port_counters *counters = port->counters;

	if (!counters)
		return read_totals(port, counter);
	return saturating_add((view == VIEW_NARROW ? counters->narrow : counters->wide)[counter],
			      unbooked(counters, counter, now));
}

static void add(struct port_counters *counters, enum counter counter, uint64_t amount)
{
	counters->wide[counter] = saturating_add(counters->wide[counter], amount);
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
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		add(port->counters, counter, read_totals(port, counter));
	return 0;
}

void port_free_counters(struct node_port *port)
{
	if (port->counters)
		free(port->counters->ramps);
	free(port->counters);
	port->counters = NULL;
}

static void book_ramp(struct port_counters *counters, enum counter counter, uint64_t now)
{
	uint64_t amount = unbooked(counters, counter, now);

	add(counters, counter, amount);
	if (amount)
		counters->ramps[counter].booked += amount;
}

void counter_write(struct node_port *port, enum counter counter, enum counter_view view,
		   uint64_t value, uint64_t now)
{
	struct port_counters *counters = port->counters;

	book_ramp(counters, counter, now);
	(view == VIEW_NARROW ? counters->narrow : counters->wide)[counter] = value;
}

void counter_add(struct node_port *port, enum counter counter, uint64_t amount)
{
	if (!port_prepare_counters(port))
		add(port->counters, counter, amount);
}

int counter_ramp(struct node_port *port, enum counter counter, uint64_t per_second, uint64_t now)
{
	struct port_counters *counters;

	if (port_prepare_counters(port))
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

void counters_stop_ramps(struct node_port *port, uint64_t now)
{
	if (!port->counters)
		return;
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		book_ramp(port->counters, counter, now);
	free(port->counters->ramps);
	port->counters->ramps = NULL;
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
