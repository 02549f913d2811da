/* Applies faults, and keeps the list of those that stand. */
#include "gsad/subnet/fault.h"

#include <stdlib.h>

#include "gsad/node/counters.h"
#include "gsad/node/host.h"
#include "link_fault.h"

static bool is_of_a_link(enum fault_kind kind)
{
	return kind <= FAULT_DELAY;
}

static uint64_t port_key(const struct node *node, uint8_t number)
{
	return (uint64_t)node->index << 8 | number;
}

/* Faults that replace each other have the same key. */
static uint64_t place_key(const struct fault *fault)
{
	enum fault_kind kind = fault->kind;
	const struct node_port *port = fault->port;
	uint64_t place = port_key(fault->node, port ? port->number : 0);

	if (is_of_a_link(kind) && port && port->peer)
		place = MIN(place, port_key(port->peer->node, port->peer->number));
	if (kind == FAULT_UP || kind == FAULT_FLAP)
		kind = FAULT_DOWN;
	else if (kind == FAULT_UNMUTE)
		kind = FAULT_MUTE;
	else if (kind == FAULT_POWER_ON)
		kind = FAULT_POWER_OFF;
	return place << 16 | (uint64_t)kind << 8 | fault->counter;
}

/* Whether something is wrong once it has been applied. */
static bool stands(const struct fault *fault)
{
	switch (fault->kind) {
	case FAULT_DOWN:
	case FAULT_FLAP:
	case FAULT_MUTE:
	case FAULT_POWER_OFF:
		return true;
	case FAULT_RATE:
		return fault->port->fault && !link_fault_has_sound_rate(fault->port->fault);
	case FAULT_LOSS:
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
	uint64_t key = place_key(fault);
	struct standing_fault *standing = map_get(&subnet->faults.by_place, key);

	if (!standing)
		return;
	map_remove(&subnet->faults.by_place, key);
	list_remove(&standing->link);
	free(standing);
}

/* Before the change, so that no fault can be in force and missing from the list. */
static struct standing_fault *find_or_add(struct subnet *subnet, const struct fault *fault)
{
	struct standing_fault *standing = map_get(&subnet->faults.by_place, place_key(fault));

	if (standing)
		return standing;
	standing = malloc(sizeof(*standing));
	if (!standing || map_put(&subnet->faults.by_place, place_key(fault), standing)) {
		free(standing);
		return NULL;
	}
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
		link_fault_cut(link, fault->kind != FAULT_UP, fault->time);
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

	if (fault->kind == FAULT_DOWN || fault->kind == FAULT_FLAP)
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
	forget(subnet, &(struct fault){ .kind = FAULT_MUTE, .node = node });
	node_for_each_port(port, node)
		for (enum counter counter = 0; port->counters && counter < COUNTER_COUNT; counter++)
			forget(subnet, &(struct fault){ .kind = FAULT_RAMP,
							.node = node,
							.port = port,
							.counter = counter });
	node_set_power(node, false);
}

/* For the kinds that can stand, and those that end them. */
static int put_in_force(struct subnet *subnet, const struct fault *fault)
{
	if (is_of_a_link(fault->kind))
		return change_link(subnet, fault);
	if (fault->kind == FAULT_RAMP)
		return counter_ramp(fault->port, fault->counter, fault->amount,
				    port_now(&subnet->port));
	if (fault->kind == FAULT_POWER_OFF)
		power_off(subnet, fault->node);
	else if (fault->kind == FAULT_POWER_ON)
		node_set_power(fault->node, true);
	else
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

static int undo(struct subnet *subnet, const struct fault *fault)
{
	const struct fault ending = ending_of(fault);

	if (!fault->node || !map_get(&subnet->faults.by_place, place_key(fault)))
		return 0;
	put_in_force(subnet, &ending); /* which needs no memory while the fault stands */
	forget(subnet, &ending);
	return 0;
}

void fault_undo(struct subnet *subnet, const struct fault *fault)
{
	for_each_part(subnet, fault, undo);
}

static int replace_standing(struct subnet *subnet, const struct fault *fault)
{
	bool fresh = !map_get(&subnet->faults.by_place, place_key(fault));
	struct standing_fault *standing = find_or_add(subnet, fault);
	int err = standing ? put_in_force(subnet, fault) : -ENOMEM;

	if (err ? fresh : !stands(fault))
		forget(subnet, fault);
	else if (!err)
		standing->fault = *fault;
	return err;
}

static void unplug(struct subnet *subnet, struct node_port *port)
{
	for (enum fault_kind kind = 0; is_of_a_link(kind); kind++)
		forget(subnet, &(struct fault){ .kind = kind, .node = port->node, .port = port });
	link_fault_destroy(port->fault);
	link_disconnect(port);
}

static void reboot(struct subnet *subnet, struct node *node)
{
	power_off(subnet, node);
	forget(subnet, &(struct fault){ .kind = FAULT_POWER_OFF, .node = node });
	node_set_power(node, true);
}

static int change_counter(const struct fault *fault, uint64_t now)
{
	if (port_prepare_counters(fault->port))
		return -ENOMEM;
	if (fault->kind == FAULT_COUNTER_ADD) {
		counter_add(fault->port, fault->counter, fault->amount);
		return 0;
	}
	counter_write(fault->port, fault->counter, VIEW_WIDE, fault->amount, now);
	if (fault->counter < NARROW_COUNTERS)
		counter_write(fault->port, fault->counter, VIEW_NARROW, fault->amount, now);
	return 0;
}

/* Returns 0 or -ENOMEM. */
static int perform(struct subnet *subnet, const struct fault *fault)
{
	struct standing_fault *standing;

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
		reboot(subnet, fault->node);
		return 0;
	case FAULT_COUNTER_SET:
	case FAULT_COUNTER_ADD:
		return change_counter(fault, port_now(&subnet->port));
	case FAULT_CLEAR:
		list_for_each_safe(standing, &subnet->faults.standing, link)
			fault_undo(subnet, &standing->fault);
		return 0;
	default:
		return replace_standing(subnet, fault);
	}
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
	if (for_each_part(subnet, fault, perform))
		return error_no_memory(error);
	return fault->port && fault->kind == FAULT_UP ? bring_up(fault->port, error) : 0;
}

void faults_destroy(struct subnet *subnet)
{
	struct standing_fault *standing;

	list_for_each_safe(standing, &subnet->faults.standing, link)
		free(standing);
	map_clear(&subnet->faults.by_place);
	/* A link may hold MADs for a moment after its delay has ended. */
	node_set_for_each(node, &subnet->nodes)
		node_for_each_physical_port(port, node)
			link_fault_destroy(port->fault);
	tally_clear(&subnet->faults.delayed_bytes);
}
