#include "link_fault.h"

#include <stdlib.h>

#include "forward.h"
#include "gsad/node/counters.h"
#include "threshold.h"

/* What is left for a sender when others have filled the link, and for a link likewise. */
#define SOURCE_RESERVE 8
#define LINK_RESERVE_BYTES ((size_t)256 << 10)

static struct timers *timers_of(const struct link_fault *fault)
{
	return fault->subnet->port.core->timers;
}

struct link_fault *link_fault_get(struct subnet *subnet, struct node_port *port)
{
	struct link_fault *fault = port->fault;

	if (fault)
		return fault;
	fault = malloc(sizeof(*fault));
	if (!fault)
		return NULL;
	*fault = (struct link_fault){
		.subnet = subnet,
		.port = port,
		.sound_rate = port->cable,
		.sound_abilities = { link_abilities(port), link_abilities(port->peer) },
	};
	list_init(&fault->delayed);
	port->fault = port->peer->fault = fault;
	node_set_forget_routes(&subnet->nodes);
	return fault;
}

/* Only long messages count in bytes. The rest are bounded by their number. */
static size_t bulk_of(const struct mad *mad)
{
	return mad->length > MAD_SIZE ? mad->length : 0;
}

static bool has_room_for_bytes(const struct link_fault *fault, size_t bulk)
{
	size_t held = tally_of(&fault->subnet->faults.delayed_bytes, (uintptr_t)fault);

	return !held || held + bulk <= LINK_MAX_DELAYED_BYTES;
}

static bool take_room(struct link_fault *fault, const struct mad *mad)
{
	static const struct quota count = { LINK_MAX_DELAYED, SOURCE_RESERVE };
	static const struct quota bytes = { SUBNET_MAX_DELAYED_BYTES, LINK_RESERVE_BYTES };
	uintptr_t source = (uintptr_t)mad->transit.source;
	size_t bulk = bulk_of(mad);

	if (tally_take(&fault->delayed_by_source, source, 1, count))
		return false;
	if (!bulk ||
	    (has_room_for_bytes(fault, bulk) &&
	     !tally_take(&fault->subnet->faults.delayed_bytes, (uintptr_t)fault, bulk, bytes)))
		return true;
	tally_subtract(&fault->delayed_by_source, source, 1);
	return false;
}

static void give_back_room(struct link_fault *fault, struct mad *mad)
{
	tally_subtract(&fault->delayed_by_source, (uintptr_t)mad->transit.source, 1);
	tally_subtract(&fault->subnet->faults.delayed_bytes, (uintptr_t)fault, bulk_of(mad));
}

void link_fault_drain(struct link_fault *fault)
{
	struct mad *mad;

	list_for_each_safe(mad, &fault->delayed, link) {
		give_back_room(fault, mad);
		port_drop(&fault->subnet->port, mad, DROP_LINK_DOWN);
	}
	list_init(&fault->delayed);
}

void link_fault_destroy(struct link_fault *fault)
{
	if (!fault)
		return;
	link_fault_drain(fault);
	timer_stop(timers_of(fault), &fault->flap_timer);
	timer_stop(timers_of(fault), &fault->delay_timer);
	fault->port->fault = fault->port->peer->fault = NULL;
	tally_clear(&fault->delayed_by_source);
	free(fault);
}

bool link_fault_has_sound_rate(const struct link_fault *fault)
{
	return fault->port->cable.width == fault->sound_rate.width &&
	       fault->port->cable.speed == fault->sound_rate.speed;
}

void link_fault_put(struct link_fault *fault)
{
	if (!fault->port->cut && !fault->flap_period && !fault->stalled &&
	    link_fault_has_sound_rate(fault) && fault->loss == 0 && !fault->delay &&
	    list_empty(&fault->delayed))
		link_fault_destroy(fault);
}

static void flap(struct timer *timer)
{
	struct link_fault *fault = container_of(timer, struct link_fault, flap_timer);

	link_set_cut(fault->port, !fault->port->cut);
	timer_start(timers_of(fault), timer, fault->flap_period / 2, flap);
}

void link_fault_cut(struct link_fault *fault, bool cut, uint64_t period)
{
	fault->flap_period = period;
	timer_stop(timers_of(fault), &fault->flap_timer);
	link_set_cut(fault->port, cut);
	if (period)
		timer_start(timers_of(fault), &fault->flap_timer, period / 2, flap);
}

/* A port that was made faster would otherwise look degraded ever after. */
void link_fault_set_rate(struct link_fault *fault, struct link_rate rate)
{
	link_set_abilities(fault->port, fault->sound_abilities[0]);
	link_set_abilities(fault->port->peer, fault->sound_abilities[1]);
	link_set_cable(fault->port, rate);
}

static uint64_t end_seed(const struct node_port *port)
{
	return random_mix(random_mix(port->node->guid) + port->number);
}

void link_fault_set_loss(struct link_fault *fault, double share)
{
	fault->loss = share;
	/* Its own sequence, so that traffic elsewhere does not change which packets are lost. */
	fault->random.state =
		fault->subnet->seed ^ end_seed(fault->port) ^ end_seed(fault->port->peer);
}

static void release_delayed(struct timer *timer)
{
	struct link_fault *fault = container_of(timer, struct link_fault, delay_timer);
	uint64_t now = timers_now(timers_of(fault));

	while (!list_empty(&fault->delayed)) {
		struct mad *mad = list_first(&fault->delayed, struct mad, link);

		if (mad->transit.due > now) {
			timer_start(timers_of(fault), timer, mad->transit.due - now,
				    release_delayed);
			return;
		}
		list_remove(&mad->link);
		give_back_room(fault, mad);
		forward_resume(fault->subnet, mad);
	}
	link_fault_put(fault);
}

/* What is held up waits no longer than the new delay, since all that follows queues behind it. */
void link_fault_set_delay(struct link_fault *fault, uint64_t delay)
{
	uint64_t latest = timers_now(timers_of(fault)) + delay;
	struct mad *mad;

	fault->delay = delay;
	list_for_each(mad, &fault->delayed, link)
		mad->transit.due = MIN(mad->transit.due, latest);
	if (!list_empty(&fault->delayed))
		timer_start(timers_of(fault), &fault->delay_timer, 0, release_delayed);
}

/* Outside the pool, which the rest of the subnet needs meanwhile. */
static bool hold_up(struct link_fault *fault, struct mad *arrived)
{
	struct mad *mad;

	if (!take_room(fault, arrived))
		return false;
	mad = mad_set_aside(arrived);
	if (!mad) {
		give_back_room(fault, arrived);
		return false;
	}
	mad->transit.due = timers_now(timers_of(fault)) + fault->delay;
	if (list_empty(&fault->delayed))
		timer_start(timers_of(fault), &fault->delay_timer, fault->delay, release_delayed);
	list_append(&fault->delayed, &mad->link);
	return true;
}

static bool is_corrupted(struct link_fault *fault, struct node_port *receiver)
{
	bool bad = (double)random_next(&fault->random) / (double)UINT64_MAX <= fault->loss;

	if (bad) {
		counter_add(receiver, COUNTER_SYMBOL_ERRORS, 1);
		counter_add(receiver, COUNTER_RCV_ERRORS, 1);
		counter_add(receiver, COUNTER_LOCAL_PHYSICAL_ERRORS, 1);
	}
	threshold_judge_packet(fault->subnet, receiver,
			       &fault->error_levels[receiver != fault->port], bad);
	return bad;
}

static enum drop_reason discard(struct node_port *sender, uint64_t packets)
{
	counter_add(sender, COUNTER_XMIT_DISCARDS, packets);
	counter_add(sender, COUNTER_HOQ_LIFETIME_DISCARDS, packets);
	return DROP_LINK_FULL;
}

enum drop_reason link_fault_pass(struct link_fault *fault, struct node_port *receiver,
				 uint64_t packets, unsigned int tries)
{
	if (fault->stalled)
		return discard(receiver->peer, packets);
	for (uint64_t i = 0; fault->loss > 0 && i < packets; i++)
		for (unsigned int tried = 1; is_corrupted(fault, receiver); tried++)
			if (tried == tries)
				return DROP_LINK_LOSS;
	return NO_DROP;
}

bool link_fault_intercept(struct link_fault *fault, struct mad *mad)
{
	bool stuck = fault->stalled && !class_is_smp(mad->header->mgmt_class);

	if (fault->loss > 0 && is_corrupted(fault, mad->local)) {
		port_drop(&fault->subnet->port, mad, DROP_LINK_LOSS);
		return true;
	}
	if (!fault->delay && !stuck)
		return false;
	if (stuck || !hold_up(fault, mad))
		port_drop(&fault->subnet->port, mad, discard(mad->local->peer, 1));
	return true;
}
