#include "gsad/subnet/data.h"

#include <stdlib.h>

#include "forward.h"
#include "gsad/node/counters.h"
#include "gsad/node/keys.h"
#include "gsad/node/switch.h"
#include "gsad/util/array.h"
#include "link_fault.h"

/* The first, and the most retries that a queue pair can have. */
#define RELIABLE_TRIES 8

/* Forwarding and traps know only MADs, so a MAD of no class carries the packets' headers. */
struct walk {
	struct subnet *subnet;
	const struct data_packets *packets;
	struct mad headers;
	uint64_t delay;
};

static void walk_init(struct walk *walk, struct subnet *subnet, const struct data_packets *packets)
{
	*walk = (struct walk){ .subnet = subnet, .packets = packets };
	walk->headers = (struct mad){
		.local = packets->source,
		.data = walk->headers.packet,
		.peer = { .qp = packets->destination_qp, .sl = packets->sl },
		.transit = {
			.source = packets->source,
			.source_qp = packets->source_qp,
			.slid = packets->slid,
			.dlid = packets->dlid,
			.pkey = packets->pkey,
		},
	};
}

/* Returns whether the packets go on. */
static bool passes(const struct walk *walk, enum drop_reason drop)
{
	if (drop != NO_DROP)
		walk->subnet->port.stats.drops[drop]++;
	return drop == NO_DROP;
}

static bool is_heard(const struct walk *walk, const struct node_port *port)
{
	return passes(walk, port->node->muted ? DROP_NODE_MUTED : NO_DROP);
}

static bool cross(struct walk *walk, struct node_port *exit)
{
	const struct data_packets *packets = walk->packets;

	counters_count_traffic(exit, packets->sl, packets->traffic);
	walk->headers.local = exit->peer;
	if (!exit->fault)
		return true;
	walk->delay += exit->fault->delay;
	return passes(walk, link_fault_pass(exit->fault, exit->peer, packets->traffic.packets,
					    packets->reliable ? RELIABLE_TRIES : 1));
}

static bool arrive_at_end(struct walk *walk, struct data_arrival *arrival)
{
	struct node_port *port = port_end_port(walk->headers.local);
	int pkey_index;

	if (!is_heard(walk, port))
		return false;
	pkey_index = port_check_pkey(port, walk->packets->pkey);
	if (pkey_index < 0) {
		trap_bad_pkey(&walk->subnet->sma.traps, port, &walk->headers);
		node_tell_driver(port->node);
		return passes(walk, DROP_BAD_PKEY);
	}
	*arrival = (struct data_arrival){ port, (uint16_t)pkey_index, walk->delay };
	return true;
}

bool data_send(struct subnet *subnet, const struct data_packets *packets,
	       struct data_arrival *arrival)
{
	struct walk walk;
	struct hop hop;

	walk_init(&walk, subnet, packets);
	if (!is_heard(&walk, packets->source))
		return false;
	for (hop = forward_next_hop(subnet, &walk.headers, true); hop.exit;
	     hop = forward_next_hop(subnet, &walk.headers, false))
		if (!cross(&walk, hop.exit))
			return false;
	return passes(&walk, hop.drop) && arrive_at_end(&walk, arrival);
}

struct flood {
	struct walk walk;
	struct copy {
		struct node_port *entry;
		uint64_t delay;
	} * copies;
	size_t count;
	struct map switches; /* that have passed it on, so that a loop in the tree ends */
};

static void send_copy(struct flood *flood, struct copy from, struct node_port *exit)
{
	struct walk *walk = &flood->walk;
	struct copy *copy;

	walk->headers.local = from.entry;
	walk->headers.transit.in_port = from.entry->number;
	walk->delay = from.delay;
	if (!passes(walk, forward_check_exit(walk->subnet, &walk->headers, exit).drop) ||
	    !cross(walk, exit) ||
	    !passes(walk, forward_check_entry(walk->subnet, &walk->headers, exit->peer)))
		return;
	copy = array_append(flood->copies, flood->count);
	if (passes(walk, copy ? NO_DROP : DROP_NO_BUFFER))
		*copy = (struct copy){ exit->peer, walk->delay };
}

static enum drop_reason enter_once(struct flood *flood, struct node *node)
{
	if (map_get(&flood->switches, node->index))
		return DROP_FORWARDING_LOOP;
	return map_put(&flood->switches, node->index, node) ? DROP_NO_BUFFER : NO_DROP;
}

static void replicate(struct flood *flood, struct copy copy)
{
	struct node *node = copy.entry->node;
	uint16_t mlid = flood->walk.packets->dlid;

	if (!passes(&flood->walk, enter_once(flood, node)))
		return;
	for (uint8_t position = 0; position < switch_mft_positions(node); position++) {
		for (unsigned int mask = switch_multicast_mask(node, mlid, position); mask;
		     mask &= mask - 1) {
			struct node_port *exit =
				node_port_at(node, position * PORTS_PER_MFT_MASK +
							   (uint32_t)__builtin_ctz(mask));

			if (exit && exit->number && exit != copy.entry)
				send_copy(flood, copy, exit);
		}
	}
}

void data_multicast(struct subnet *subnet, const struct data_packets *packets,
		    void (*arrive)(void *context, const struct data_arrival *arrival),
		    void *context)
{
	struct flood flood = { 0 };
	struct data_arrival arrival;

	walk_init(&flood.walk, subnet, packets);
	if (packets->dlid >= LID_MULTICAST_BASE + MFT_CAP) {
		passes(&flood.walk, DROP_NO_ROUTE);
		return;
	}
	if (!is_heard(&flood.walk, packets->source))
		return;
	arrive(context, &(struct data_arrival){ .port = packets->source });
	send_copy(&flood, (struct copy){ .entry = packets->source }, packets->source);

	for (size_t i = 0; i < flood.count; i++) {
		struct copy copy = flood.copies[i];

		flood.walk.headers.local = copy.entry;
		flood.walk.delay = copy.delay;
		if (node_is_switch(copy.entry->node))
			replicate(&flood, copy);
		else if (arrive_at_end(&flood.walk, &arrival))
			arrive(context, &arrival);
	}
	free(flood.copies);
	map_clear(&flood.switches);
}

void data_refuse_pkey(struct subnet *subnet, const struct data_packets *packets,
		      struct node_port *port)
{
	struct walk walk;

	walk_init(&walk, subnet, packets);
	port_count_bad_pkey(port);
	node_tell_driver(port->node);
	trap_bad_pkey(&subnet->sma.traps, port, &walk.headers);
	passes(&walk, DROP_BAD_PKEY);
}

void data_refuse_qkey(struct subnet *subnet, const struct data_packets *packets,
		      struct node_port *port, uint32_t qkey)
{
	struct walk walk;

	walk_init(&walk, subnet, packets);
	walk.headers.peer.qkey = qkey;
	port_count_bad_qkey(port);
	node_tell_driver(port->node);
	trap_bad_qkey(&subnet->sma.traps, port, &walk.headers);
	passes(&walk, DROP_BAD_QKEY);
}
