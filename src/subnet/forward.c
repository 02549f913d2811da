#include "forward.h"

#include "directed.h"
#include "gsad/node/counters.h"
#include "gsad/node/keys.h"
#include "gsad/node/link.h"
#include "gsad/node/switch.h"
#include "gsad/node/tables.h"
#include "gsad/wire/packet.h"
#include "gsad/wire/segments.h"
#include "known_route.h"
#include "link_fault.h"

static const struct hop arrived = { NULL, NO_DROP };

static struct hop leave_by(struct node_port *exit)
{
	return (struct hop){ exit, NO_DROP };
}

static struct hop refuse(enum drop_reason reason)
{
	return (struct hop){ NULL, reason };
}

/* Counts an error and its detail. */
static struct hop refuse_at(struct node_port *port, enum counter total, enum counter detail,
			    enum drop_reason reason)
{
	counter_add(port, total, 1);
	counter_add(port, detail, 1);
	return refuse(reason);
}

static bool is_directed(const struct mad *mad)
{
	return mad->header->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE;
}

static bool is_smp(const struct mad *mad)
{
	return class_is_smp(mad->header->mgmt_class);
}

static ALWAYS_INLINE struct hop route_in_switch(struct subnet *subnet, struct mad *mad,
						struct node_port *at)
{
	struct node_port *exit = node_port_at(at->node, switch_route(at->node, mad->transit.dlid));

	if (!exit || (!exit->number && !port_owns_lid(exit, mad->transit.dlid)))
		return refuse_at(at, COUNTER_RCV_SWITCH_RELAY_ERRORS, COUNTER_DLID_MAPPING_ERRORS,
				 DROP_NO_ROUTE);
	if (!exit->number)
		return arrived;
	if (exit == at)
		return refuse_at(at, COUNTER_RCV_SWITCH_RELAY_ERRORS, COUNTER_LOOPING_ERRORS,
				 DROP_FORWARDING_LOOP);
	if (++mad->transit.hops > subnet->nodes.switch_count)
		return refuse_at(exit, COUNTER_XMIT_DISCARDS, COUNTER_LIFETIME_DISCARDS,
				 DROP_FORWARDING_LOOP);
	return leave_by(exit);
}

/* @at is the port that the MAD came in by, or the end port that it is @starting from. */
static struct hop route_by_lid(struct subnet *subnet, struct mad *mad, struct node_port *at,
			       bool starting)
{
	uint16_t dlid = mad->transit.dlid;

	if (starting ? port_owns_lid(at, dlid) : dlid == LID_PERMISSIVE && is_smp(mad))
		return arrived;
	if (node_is_switch(at->node))
		return route_in_switch(subnet, mad, at);
	if (starting)
		return leave_by(at);
	return port_owns_lid(at, dlid) ? arrived : refuse(DROP_NO_ROUTE);
}

/* Only switches pass a directed SMP on; any other node may send one by its own port. */
static struct node_port *directed_exit(const struct node_port *at, bool starting, uint16_t number)
{
	if (!number || (!node_is_switch(at->node) && (!starting || number != at->number)))
		return NULL;
	return node_port_at(at->node, number);
}

static struct hop route_directed(struct subnet *subnet, struct mad *mad, struct node_port *at,
				 bool starting)
{
	struct directed_step step = directed_advance(mad->smp, at->number);
	struct node_port *exit;

	if (step.kind == STEP_ARRIVED)
		return arrived;
	if (step.kind == STEP_BY_LID && port_owns_lid(at, step.target))
		return arrived;
	if (step.kind == STEP_BY_LID && node_is_switch(at->node)) {
		mad->transit.slid = port_lid(at);
		mad->transit.dlid = step.target;
		mad->transit.hops = 0;
		return route_in_switch(subnet, mad, port_end_port(at));
	}

	exit = step.kind == STEP_BY_PORT ? directed_exit(at, starting, step.target) : NULL;
	if (!exit)
		return refuse(DROP_BAD_DIRECTED_ROUTE);
	mad->transit.slid = mad->transit.dlid = LID_PERMISSIVE;
	return leave_by(exit);
}

static struct hop route(struct subnet *subnet, struct mad *mad, struct node_port *at, bool starting)
{
	if (!is_directed(mad) || mad->transit.dlid != LID_PERMISSIVE) {
		struct hop hop = route_by_lid(subnet, mad, at, starting);

		if (!is_directed(mad) || hop.exit || hop.drop != NO_DROP)
			return hop;
	}
	return route_directed(subnet, mad, at, starting);
}

bool subnet_can_send(const struct node_port *local, const struct umad_smp *smp)
{
	struct directed_step step;
	struct umad_smp copy;

	if (smp->mgmt_class != UMAD_CLASS_SUBN_DIRECTED_ROUTE || directed_starts_by_lid(smp))
		return true;
	copy = *smp;
	step = directed_advance(&copy, local->number);
	if (node_is_switch(local->node) || step.kind == STEP_ARRIVED)
		return step.kind != STEP_INVALID;
	return step.kind == STEP_BY_PORT && step.target == local->number;
}

static struct port_traffic traffic_of(const struct mad *mad)
{
	uint64_t packets = segments_count(mad->header->mgmt_class, mad->length);

	return (struct port_traffic){ packets, packets * (PACKET_WORDS +
							  (mad->peer.global ? GRH_WORDS : 0)) };
}

struct hop forward_check_exit(struct subnet *subnet, struct mad *mad, struct node_port *exit)
{
	bool on_switch = node_is_switch(exit->node);

	if (port_state(exit) < (is_smp(mad) ? PORT_INIT : PORT_ACTIVE))
		return refuse_at(exit, COUNTER_XMIT_DISCARDS, COUNTER_INACTIVE_DISCARDS,
				 DROP_LINK_DOWN);
	if (is_smp(mad))
		return leave_by(exit);
	if (exit->tables &&
	    port_vl(exit, on_switch ? mad->transit.in_port : 0, mad->peer.sl) == VL_MANAGEMENT)
		return refuse_at(mad->local, COUNTER_RCV_SWITCH_RELAY_ERRORS,
				 COUNTER_VL_MAPPING_ERRORS, DROP_NO_ROUTE);
	if (on_switch && port_info_enforce_outbound(exit->info) &&
	    !port_check_outbound(exit, mad->transit.pkey)) {
		trap_bad_pkey(&subnet->sma.traps, exit, mad);
		return refuse(DROP_BAD_PKEY);
	}
	return leave_by(exit);
}

enum drop_reason forward_check_entry(struct subnet *subnet, struct mad *mad,
				     struct node_port *entry)
{
	if (port_state(entry) < (is_smp(mad) ? PORT_INIT : PORT_ARMED))
		return DROP_LINK_DOWN;
	if (!is_smp(mad) && node_is_switch(entry->node) && port_info_enforce_inbound(entry->info) &&
	    !port_check_inbound(entry, mad->transit.pkey)) {
		trap_bad_pkey(&subnet->sma.traps, entry, mad);
		return DROP_BAD_PKEY;
	}
	return NO_DROP;
}

static ALWAYS_INLINE struct hop next_hop(struct subnet *subnet, struct mad *mad, bool starting)
{
	struct node_port *at = mad->local;
	struct hop hop;

	mad->transit.in_port = at->number;
	hop = refuse(starting ? NO_DROP : forward_check_entry(subnet, mad, at));
	if (hop.drop == NO_DROP)
		hop = route(subnet, mad, at, starting);
	return hop.exit ? forward_check_exit(subnet, mad, hop.exit) : hop;
}

struct hop forward_next_hop(struct subnet *subnet, struct mad *mad, bool starting)
{
	return next_hop(subnet, mad, starting);
}

/* Carries it from mad->local until it arrives, is dropped or is held up. @known may be NULL. */
static void travel(struct subnet *subnet, struct mad *mad, bool starting, struct known_route *known)
{
	const struct port_traffic traffic = traffic_of(mad);
	struct hop hop;

	for (;; starting = false) {
		hop = next_hop(subnet, mad, starting);
		if (!hop.exit)
			break;

		counters_count_traffic(hop.exit, is_smp(mad) ? 0 : mad->peer.sl, traffic);
		known_route_add(known, hop.exit);
		mad->local = hop.exit->peer;
		if (hop.exit->fault && link_fault_intercept(hop.exit->fault, mad))
			return;
	}

	mad->local = port_end_port(mad->local);
	if (hop.drop != NO_DROP) {
		port_drop(&subnet->port, mad, hop.drop);
		return;
	}
	known_route_keep(known, &subnet->nodes);
	deliver(subnet, mad);
}

static void travel_again(struct subnet *subnet, struct mad *mad, const struct known_route *known)
{
	const struct port_traffic traffic = traffic_of(mad);
	const struct node_port *entry = known->exits[known->links - 1]->peer;
	uint8_t sl = is_smp(mad) ? 0 : mad->peer.sl;

	for (uint32_t i = 0; i < known->links; i++)
		counters_count_traffic(known->exits[i], sl, traffic);
	mad->transit.in_port = entry->number;
	mad->local = port_end_port(entry);
	deliver(subnet, mad);
}

void forward_resume(struct subnet *subnet, struct mad *mad)
{
	travel(subnet, mad, false, NULL);
}

void forward_depart(struct subnet *subnet, struct mad *mad)
{
	struct node_port *source = mad->local;
	uint16_t path_bits = mad->peer.path_bits & (port_lid_count(source) - 1);
	struct known_route *known;

	mad->transit = (struct mad_transit){
		.source = source,
		.slid = port_lid(source) | path_bits,
		.dlid = mad->peer.lid,
		.pkey = is_smp(mad) ? PKEY_DEFAULT : port_pkey(source, mad->peer.pkey_index),
	};
	if (is_directed(mad) && !directed_starts_by_lid(mad->smp))
		mad->transit.slid = mad->transit.dlid = LID_PERMISSIVE;

	if (source->node->muted) {
		port_drop(&subnet->port, mad, DROP_NODE_MUTED);
		return;
	}
	port_count_sent(&subnet->port, mad);
	known = is_directed(mad) ? NULL : known_route_of(subnet, mad);
	if (known && known->epoch)
		travel_again(subnet, mad, known);
	else
		travel(subnet, mad, true, known);
}
