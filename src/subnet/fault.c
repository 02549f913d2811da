/* Applies faults, and keeps the list of those that stand. */
#include "gsad/subnet/fault.h"

#include <stdlib.h>

#include "gsad/node/counters.h"
#include "gsad/node/guid.h"
#include "gsad/node/host.h"
#include "link_fault.h"
#include "restart.h"
#include "threshold.h"
#include "timed_fault.h"

static bool is_of_a_link(enum fault_kind kind)
{
	return kind <= FAULT_DELAY;
}

static uint64_t port_key(const struct node *node, uint8_t number)
{
	return (uint64_t)node->index << 8 | number;
}

/* Of kinds that replace each other, the one that names them all. */
static enum fault_kind family_of(enum fault_kind kind)
{
	switch (kind) {
	case FAULT_UP:
	case FAULT_FLAP:
	case FAULT_STALL:
		return FAULT_DOWN;
	case FAULT_UNPLUG:
		return FAULT_PLUG;
	case FAULT_UNMUTE:
		return FAULT_MUTE;
	case FAULT_POWER_ON:
	case FAULT_REBOOT:
		return FAULT_POWER_OFF;
	case FAULT_REPLACE:
		return FAULT_GUID;
	case FAULT_COUNTER_ADD:
		return FAULT_COUNTER_SET;
	default:
		return kind;
	}
}

bool fault_is_a_change(enum fault_kind kind)
{
	enum fault_kind family = family_of(kind);

	return family == FAULT_PLUG || family == FAULT_GUID || family == FAULT_FIRMWARE ||
	       family == FAULT_COUNTER_SET;
}

uint64_t fault_place(const struct fault *fault)
{
	enum fault_kind kind = family_of(fault->kind);
	const struct node_port *port = fault->port;
	const struct node_port *far =
		port && kind <= FAULT_PLUG ? fault->other ?: port->peer : NULL;
	uint64_t place = port_key(fault->node, port ? port->number : 0);

	if (far)
		place = MIN(place, port_key(far->node, far->number));
	return place << 24 | (uint64_t)kind << 16 | fault->counter;
}

static struct standing_fault *standing_at(const struct subnet *subnet, const struct fault *fault)
{
	return map_get(&subnet->faults.by_place, fault_place(fault));
}

/* Whether something is wrong once it has been applied. */
static bool stands(const struct fault *fault)
{
	switch (fault->kind) {
	case FAULT_DOWN:
	case FAULT_FLAP:
	case FAULT_STALL:
	case FAULT_MUTE:
	case FAULT_POWER_OFF:
		return true;
	case FAULT_RATE:
		return fault->port->fault && !link_fault_has_sound_rate(fault->port->fault);
	case FAULT_LOSS:
	case FAULT_NODE_LOSS:
		return fault->share > 0;
	case FAULT_DELAY:
		return fault->time;
	case FAULT_RAMP:
		return fault->amount;
	default:
		return false;
	}
}

static void forget(struct subnet *subnet, const struct fault *fault)
{
	struct standing_fault *standing = standing_at(subnet, fault);

	if (!standing)
		return;
	subnet->faults.lossy_nodes -= fault->kind == FAULT_NODE_LOSS;
	map_remove(&subnet->faults.by_place, fault_place(fault));
	timer_stop(subnet->port.core->timers, &standing->tick);
	list_remove(&standing->link);
	free(standing);
}

/* Also what was to return in its place. */
static void forget_for_good(struct subnet *subnet, const struct fault *fault)
{
	timed_faults_cancel(subnet, fault_place(fault));
	forget(subnet, fault);
}

/* Before the change, so that no fault can be in force and missing from the list. */
static struct standing_fault *find_or_add(struct subnet *subnet, const struct fault *fault)
{
	struct standing_fault *standing = standing_at(subnet, fault);

	if (standing)
		return standing;
	standing = calloc(1, sizeof(*standing));
	if (!standing || map_put(&subnet->faults.by_place, fault_place(fault), standing)) {
		free(standing);
		return NULL;
	}
	subnet->faults.lossy_nodes += fault->kind == FAULT_NODE_LOSS;
	standing->serial = ++subnet->faults.last_serial;
	standing->fault = *fault;
	list_append(&subnet->faults.standing, &standing->link);
	return standing;
}

static int change_link(struct subnet *subnet, const struct fault *fault)
{
	struct link_fault *link = link_fault_get(subnet, fault->port);

	if (!link)
		return -ENOMEM;
	if (fault->kind == FAULT_RATE)
		link_fault_set_rate(link, fault->rate.width ? fault->rate : link->sound_rate);
	else if (fault->kind == FAULT_LOSS)
		link_fault_set_loss(link, fault->share);
	else if (fault->kind == FAULT_DELAY)
		link_fault_set_delay(link, fault->time);
	else
		link_fault_cut(link, fault->kind == FAULT_DOWN || fault->kind == FAULT_FLAP,
			       fault->time);
	if (family_of(fault->kind) == FAULT_DOWN)
		link->stalled = fault->kind == FAULT_STALL;
	link_fault_put(link);
	return 0;
}

/* The fault that ends @fault: its opposite, or the same with a value of zero. */
static struct fault ending_of(const struct fault *fault)
{
	struct fault ending = { .kind = fault->kind,
				.node = fault->node,
				.port = fault->port,
				.counter = fault->counter };

	if (family_of(fault->kind) == FAULT_DOWN)
		ending.kind = FAULT_UP;
	else if (fault->kind == FAULT_MUTE)
		ending.kind = FAULT_UNMUTE;
	else if (fault->kind == FAULT_POWER_OFF)
		ending.kind = FAULT_POWER_ON;
	return ending;
}

/* Muting and ramps end with the power. */
static void power_off(struct subnet *subnet, struct node *node)
{
	node->muted = false;
	forget_for_good(subnet, &(struct fault){ .kind = FAULT_MUTE, .node = node });
	node_for_each_port(port, node)
		for (enum counter counter = 0; port->counters && counter < COUNTER_COUNT; counter++)
			forget_for_good(subnet, &(struct fault){ .kind = FAULT_RAMP,
								 .node = node,
								 .port = port,
								 .counter = counter });
	node_set_power(node, false);
	node_tell_driver(node);
}

/* For the kinds that can stand, and those that end them. */
static int put_in_force(struct subnet *subnet, const struct fault *fault)
{
	if (is_of_a_link(fault->kind))
		return change_link(subnet, fault);
	if (fault->kind == FAULT_RAMP)
		return counter_ramp(fault->port, fault->counter, fault->amount,
				    port_now(&subnet->port));
	if (family_of(fault->kind) == FAULT_POWER_OFF)
		restart_cancel(subnet, fault->node);
	if (fault->kind == FAULT_POWER_OFF)
		power_off(subnet, fault->node);
	else if (fault->kind == FAULT_POWER_ON)
		node_set_power(fault->node, true);
	else if (family_of(fault->kind) == FAULT_MUTE)
		fault->node->muted = fault->kind == FAULT_MUTE;
	return 0;
}

/* Does @act for the fault, or for its part on each adapter of the host. */
static int for_each_part(struct subnet *subnet, const struct fault *fault,
			 int (*act)(struct subnet *subnet, const struct fault *part))
{
	struct fault part = *fault;
	int err = 0;

	if (!fault->whole_host)
		return act(subnet, fault);
	part.whole_host = false;
	node_set_for_each(node, &subnet->nodes) {
		part.node = node;
		if (!err && host_has_both(fault->node, node))
			err = act(subnet, &part);
	}
	return err;
}

static void undo(struct subnet *subnet, const struct standing_fault *standing)
{
	const struct fault ending = ending_of(&standing->fault);

	put_in_force(subnet, &ending); /* which needs no memory while the fault stands */
	forget_for_good(subnet, &ending);
}

/* A stalled link's watchdog runs out each second, and each second of a ramp is a burst. */
static void tick(struct timer *timer)
{
	const struct fault *fault = &container_of(timer, struct standing_fault, tick)->fault;
	struct subnet *subnet = container_of(fault->node->nodes, struct subnet, nodes);

	if (fault->kind == FAULT_STALL)
		threshold_miss_credits(subnet, fault->port);
	else
		threshold_judge(subnet, fault->port, fault->counter, fault->amount);
	timer_start(subnet->port.core->timers, timer, SECOND, tick);
}

static void make_standing(struct subnet *subnet, struct standing_fault *standing,
			  const struct fault *fault)
{
	struct timers *timers = subnet->port.core->timers;

	standing->fault = *fault;
	standing->fault.duration = 0;
	standing->random.state = subnet->seed ^ random_mix(fault->node->guid);
	timer_stop(timers, &standing->tick);
	if (fault->kind == FAULT_STALL)
		timer_start(timers, &standing->tick, 0, tick);
	else if (fault->kind == FAULT_RAMP && counter_has_threshold(fault->counter))
		timer_start(timers, &standing->tick, SECOND, tick);
}

static int replace_standing(struct subnet *subnet, const struct fault *fault)
{
	bool fresh = !standing_at(subnet, fault);
	struct standing_fault *standing = find_or_add(subnet, fault);
	int err = standing ? put_in_force(subnet, fault) : -ENOMEM;

	if (err ? fresh : !stands(fault))
		forget(subnet, fault);
	else if (!err)
		make_standing(subnet, standing, fault);
	return err;
}

static void unplug(struct subnet *subnet, struct node_port *port)
{
	for (enum fault_kind kind = 0; is_of_a_link(kind); kind++)
		forget_for_good(subnet,
				&(struct fault){ .kind = kind, .node = port->node, .port = port });
	link_fault_destroy(port->fault);
	link_disconnect(port);
}

static void restart(struct subnet *subnet, struct node *node, uint64_t guid)
{
	power_off(subnet, node);
	forget_for_good(subnet, &(struct fault){ .kind = FAULT_POWER_OFF, .node = node });
	restart_begin(subnet, node, guid);
}

static int change_counter(struct subnet *subnet, const struct fault *fault)
{
	uint64_t now = port_now(&subnet->port);

	if (port_prepare_counters(fault->port))
		return -ENOMEM;
	if (fault->kind == FAULT_COUNTER_ADD) {
		counter_add(fault->port, fault->counter, fault->amount);
		threshold_judge(subnet, fault->port, fault->counter, fault->amount);
		return 0;
	}
	counter_write(fault->port, fault->counter, VIEW_WIDE, fault->amount, now);
	if (fault->counter < NARROW_COUNTERS)
		counter_write(fault->port, fault->counter, VIEW_NARROW, fault->amount, now);
	return 0;
}

static void clear(struct subnet *subnet)
{
	timed_faults_end_all(subnet);
	while (!list_empty(&subnet->faults.standing))
		undo(subnet, list_first(&subnet->faults.standing, struct standing_fault, link));
}

/* Returns 0 or -ENOMEM. */
static int perform(struct subnet *subnet, const struct fault *fault)
{
	switch (fault->kind) {
	case FAULT_PLUG:
		link_connect(fault->port, fault->other,
			     fault->rate.width ? fault->rate
					       : link_common_rate(fault->port, fault->other));
		return 0;
	case FAULT_UNPLUG:
		unplug(subnet, fault->port);
		return 0;
	case FAULT_REBOOT:
	case FAULT_REPLACE:
		restart(subnet, fault->node, fault->guid);
		return 0;
	case FAULT_GUID:
		if (fault->port)
			port_change_guid(fault->port, fault->guid);
		else
			node_change_guid(fault->node, fault->guid);
		return 0;
	case FAULT_FIRMWARE:
		fault->node->firmware = fault->firmware;
		node_tell_driver(fault->node);
		return 0;
	case FAULT_COUNTER_SET:
	case FAULT_COUNTER_ADD:
		return change_counter(subnet, fault);
	case FAULT_CLEAR:
		clear(subnet);
		return 0;
	default:
		return replace_standing(subnet, fault);
	}
}

void fault_restore(struct subnet *subnet, const struct fault *fault)
{
	struct error ignored;

	if (!fault_check(fault, &ignored))
		perform(subnet, fault);
}

struct fault fault_reverse(const struct fault *fault)
{
	struct fault reverse = { .kind = fault->kind, .node = fault->node, .port = fault->port };
	struct node_port *port = fault->port;

	if (fault->kind == FAULT_PLUG) {
		reverse.kind = FAULT_UNPLUG;
		reverse.other = fault->other;
	} else if (fault->kind == FAULT_UNPLUG) {
		reverse.kind = FAULT_PLUG;
		reverse.other = port->peer;
		reverse.rate = port->fault ? port->fault->sound_rate : port->cable;
	} else {
		reverse.guid = port ? port->guid : fault->node->guid;
	}
	return reverse;
}

/* The faults of a cable come back with it, but for those that were to end by themselves. */
static void keep_cable_faults(const struct subnet *subnet, struct node_port *port,
			      struct earlier_state *earlier)
{
	for (enum fault_kind kind = 0; is_of_a_link(kind); kind++) {
		const struct fault place = { .kind = kind, .node = port->node, .port = port };
		const struct fault *lasting = timed_fault_bottom(subnet, fault_place(&place));
		const struct standing_fault *standing = standing_at(subnet, &place);

		if (family_of(kind) == kind && (lasting || standing))
			earlier->faults[earlier->count++] = lasting ? *lasting : standing->fault;
	}
}

/* The fault that would make its place as that is now. */
static struct fault present_state(struct subnet *subnet, const struct fault *fault)
{
	const struct standing_fault *standing = standing_at(subnet, fault);
	enum fault_kind family = family_of(fault->kind);
	struct fault state = ending_of(fault);

	if (family == FAULT_PLUG || family == FAULT_GUID)
		return fault_reverse(fault);
	if (family == FAULT_FIRMWARE)
		state.firmware = fault->node->firmware;
	if (family == FAULT_COUNTER_SET) {
		state.kind = FAULT_COUNTER_SET;
		state.amount = counter_read(fault->port, fault->counter, VIEW_WIDE,
					    port_now(&subnet->port));
	}
	return standing ? standing->fault : state;
}

static int perform_for_a_time(struct subnet *subnet, struct fault fault)
{
	struct earlier_state earlier = { .count = 1 };
	uint64_t place = fault_place(&fault);

	if (fault.kind == FAULT_REBOOT) /* one that takes so long */
		fault.kind = FAULT_POWER_OFF;
	earlier.faults[0] = present_state(subnet, &fault);
	if (fault.kind == FAULT_UNPLUG)
		keep_cable_faults(subnet, fault.port, &earlier);
	if (timed_fault_push(subnet, place, fault.duration, &earlier))
		return -ENOMEM;
	if (fault_is_a_change(fault.kind))
		timed_fault_list(subnet, place, &fault);
	if (!perform(subnet, &fault))
		return 0;
	timed_fault_pop(subnet, place);
	return -ENOMEM;
}

static int begin(struct subnet *subnet, const struct fault *fault)
{
	if (fault->kind == FAULT_CLEAR)
		return perform(subnet, fault);
	if (fault->duration)
		return perform_for_a_time(subnet, *fault);
	timed_faults_cancel(subnet, fault_place(fault));
	return perform(subnet, fault);
}

/* Also when a manager has disabled one of the ends. */
static int bring_up(struct node_port *port, struct error *error)
{
	const struct node *off = port->node->powered_off ? port->node : port->peer->node;

	if (off->powered_off)
		return error_set(error, ENOLINK,
				 "%s:%u stays down until `gsactl node up` powers %s on",
				 port->node->description, port->number, off->description);
	if (!link_is_up(port))
		link_restart(port, PHYSICAL_POLLING);
	if (!link_is_up(port))
		link_restart(port->peer, PHYSICAL_POLLING);
	if (link_is_up(port))
		return 0;
	return error_set(error, ENOLINK,
			 "%s:%u stays down: its ends have no enabled width or speed in common; "
			 "set one with `gsactl link rate`",
			 port->node->description, port->number);
}

int fault_apply(struct subnet *subnet, const struct fault *fault, struct error *error)
{
	int err = fault_check(fault, error);

	if (err)
		return err;
	if (for_each_part(subnet, fault, begin))
		return error_no_memory(error);
	return fault->port && fault->kind == FAULT_UP ? bring_up(fault->port, error) : 0;
}

bool fault_is_under_way(const struct subnet *subnet, const struct fault *fault)
{
	if (fault->kind != FAULT_REBOOT && fault->kind != FAULT_REPLACE)
		return false;
	if (!fault->whole_host)
		return node_is_restarting(subnet, fault->node);
	node_set_for_each(node, &subnet->nodes)
		if (node->powered_off && host_has_both(fault->node, node) &&
		    node_is_restarting(subnet, node))
			return true;
	return false;
}

bool fault_loses(struct subnet *subnet, const struct mad *mad)
{
	struct standing_fault *standing = standing_at(
		subnet, &(struct fault){ .kind = FAULT_NODE_LOSS, .node = mad->local->node });
	const struct fault *fault = standing ? &standing->fault : NULL;
	uint8_t mgmt_class = mad->header->mgmt_class;

	if (class_is_smp(mgmt_class))
		mgmt_class = UMAD_CLASS_SUBN_LID_ROUTED;
	if (!fault || method_is_response(mad->header->method) ||
	    (fault->mgmt_class && fault->mgmt_class != mgmt_class) ||
	    (fault->attribute && fault->attribute != mad_attribute(mad)))
		return false;
	return (double)random_next(&standing->random) / (double)UINT64_MAX <= fault->share;
}

void faults_destroy(struct subnet *subnet)
{
	struct standing_fault *standing;

	timed_faults_destroy(subnet);
	restarts_destroy(subnet);
	list_for_each_safe(standing, &subnet->faults.standing, link) {
		timer_stop(subnet->port.core->timers, &standing->tick);
		free(standing);
	}
	map_clear(&subnet->faults.by_place);
	/* A link may hold MADs for a moment after its delay has ended. */
	node_set_for_each(node, &subnet->nodes)
		node_for_each_physical_port(port, node)
			link_fault_destroy(port->fault);
	tally_clear(&subnet->faults.delayed_bytes);
}
