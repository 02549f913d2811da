#include "gsad/subnet/fault.h"

#include <stdlib.h>

#include "forward.h"
#include "gsad/node/counters.h"

static struct timers *timers_of(const struct link_fault *fault)
{
	return fault->subnet->port.core->timers;
}

static struct link_fault *get_fault(struct subnet *subnet, struct node_port *port)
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
	list_append(&subnet->faults, &fault->link);
	port->fault = port->peer->fault = fault;
	return fault;
}

void fault_drain(struct link_fault *fault)
{
	struct mad *mad;

	list_for_each_safe(mad, &fault->delayed, link)
		port_drop(&fault->subnet->port, mad, DROP_LINK_DOWN);
	list_init(&fault->delayed);
	fault->delayed_count = 0;
}

static void destroy(struct link_fault *fault)
{
	fault_drain(fault);
	timer_stop(timers_of(fault), &fault->flap_timer);
	timer_stop(timers_of(fault), &fault->delay_timer);
	fault->port->fault = fault->port->peer->fault = NULL;
	list_remove(&fault->link);
	free(fault);
}

bool fault_has_sound_rate(const struct link_fault *fault)
{
	return fault->port->cable.width == fault->sound_rate.width &&
	       fault->port->cable.speed == fault->sound_rate.speed;
}

static void destroy_if_sound(struct link_fault *fault)
{
	if (!fault->port->cut && !fault->flap_period && fault_has_sound_rate(fault) &&
	    fault->loss == 0 && !fault->delay && list_empty(&fault->delayed))
		destroy(fault);
}

static void stop_flapping(struct link_fault *fault)
{
	fault->flap_period = 0;
	timer_stop(timers_of(fault), &fault->flap_timer);
}

int fault_set_down(struct subnet *subnet, struct node_port *port, bool down)
{
	struct link_fault *fault = get_fault(subnet, port);

	if (!fault)
		return -ENOMEM;
	stop_flapping(fault);
	link_set_cut(port, down);
	if (!down && !link_is_up(port))
		link_restart(port, PHYSICAL_POLLING);
	if (!down && !link_is_up(port))
		link_restart(port->peer, PHYSICAL_POLLING);
	destroy_if_sound(fault);
	return 0;
}

static void flap(struct timer *timer)
{
	struct link_fault *fault = container_of(timer, struct link_fault, flap_timer);

	link_set_cut(fault->port, !fault->port->cut);
	timer_start(timers_of(fault), timer, fault->flap_period / 2, flap);
}

int fault_set_flap(struct subnet *subnet, struct node_port *port, uint64_t period)
{
	struct link_fault *fault = get_fault(subnet, port);

	if (!fault)
		return -ENOMEM;
	fault->flap_period = period;
	link_set_cut(port, true);
	timer_start(timers_of(fault), &fault->flap_timer, period / 2, flap);
	return 0;
}

/* A port that was made faster would otherwise look degraded ever after. */
static void change_rate(struct link_fault *fault, struct link_rate rate)
{
	link_set_abilities(fault->port, fault->sound_abilities[0]);
	link_set_abilities(fault->port->peer, fault->sound_abilities[1]);
	link_set_cable(fault->port, rate);
}

int fault_set_rate(struct subnet *subnet, struct node_port *port, struct link_rate rate)
{
	struct link_fault *fault = get_fault(subnet, port);

	if (!fault)
		return -ENOMEM;
	change_rate(fault, rate);
	destroy_if_sound(fault);
	return 0;
}

static uint64_t end_seed(const struct node_port *port)
{
	return random_mix(random_mix(port->node->guid) + port->number);
}

int fault_set_loss(struct subnet *subnet, struct node_port *port, double fraction)
{
	struct link_fault *fault = get_fault(subnet, port);

	if (!fault)
		return -ENOMEM;
	fault->loss = fraction;
	/* Its own sequence, so that traffic elsewhere does not change which packets are lost. */
	fault->random.state = subnet->seed ^ end_seed(port) ^ end_seed(port->peer);
	destroy_if_sound(fault);
	return 0;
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
		fault->delayed_count--;
		forward_resume(fault->subnet, mad);
	}
	destroy_if_sound(fault);
}

/* What is held up waits no longer than the new delay, since all that follows queues behind it. */
static void change_delay(struct link_fault *fault, uint64_t delay)
{
	uint64_t latest = timers_now(timers_of(fault)) + delay;
	struct mad *mad;

	fault->delay = delay;
	list_for_each(mad, &fault->delayed, link)
		mad->transit.due = MIN(mad->transit.due, latest);
	if (!list_empty(&fault->delayed))
		timer_start(timers_of(fault), &fault->delay_timer, 0, release_delayed);
}

int fault_set_delay(struct subnet *subnet, struct node_port *port, uint64_t delay)
{
	struct link_fault *fault = get_fault(subnet, port);

	if (!fault)
		return -ENOMEM;
	change_delay(fault, delay);
	destroy_if_sound(fault);
	return 0;
}

bool fault_intercept(struct link_fault *fault, struct mad *mad)
{
	if (fault->loss > 0 &&
	    (double)random_next(&fault->random) / (double)UINT64_MAX <= fault->loss) {
		counter_add(mad->local, COUNTER_SYMBOL_ERRORS, 1);
		counter_add(mad->local, COUNTER_RCV_ERRORS, 1);
		counter_add(mad->local, COUNTER_LOCAL_PHYSICAL_ERRORS, 1);
		port_drop(&fault->subnet->port, mad, DROP_LINK_LOSS);
		return true;
	}
	if (!fault->delay)
		return false;
	if (fault->delayed_count == LINK_MAX_DELAYED) {
		counter_add(mad->local->peer, COUNTER_XMIT_DISCARDS, 1);
		counter_add(mad->local->peer, COUNTER_HOQ_LIFETIME_DISCARDS, 1);
		port_drop(&fault->subnet->port, mad, DROP_LINK_FULL);
		return true;
	}

	mad->transit.due = timers_now(timers_of(fault)) + fault->delay;
	if (list_empty(&fault->delayed))
		timer_start(timers_of(fault), &fault->delay_timer, fault->delay, release_delayed);
	list_append(&fault->delayed, &mad->link);
	fault->delayed_count++;
	return true;
}

void fault_remove_link(struct node_port *port)
{
	if (port->fault)
		destroy(port->fault);
	link_disconnect(port);
}

static void mend(struct link_fault *fault)
{
	stop_flapping(fault);
	fault->loss = 0;
	change_delay(fault, 0);
	if (!fault_has_sound_rate(fault))
		change_rate(fault, fault->sound_rate);
	link_set_cut(fault->port, false);
	destroy_if_sound(fault);
}

void faults_clear(struct subnet *subnet)
{
	uint64_t now = port_now(&subnet->port);
	struct link_fault *fault;

	list_for_each_safe(fault, &subnet->faults, link)
		mend(fault);
	node_set_for_each(node, &subnet->nodes) {
		node->muted = false;
		node_for_each_port(port, node)
			counters_stop_ramps(port, now);
	}
}

void faults_destroy(struct subnet *subnet)
{
	struct link_fault *fault;

	list_for_each_safe(fault, &subnet->faults, link)
		destroy(fault);
}
