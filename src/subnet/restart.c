#include "restart.h"

#include <stdlib.h>

#include "gsad/node/guid.h"
#include "gsad/node/link.h"
#include "gsad/node/switch.h"

/* An attached manager clears PortStateChange as its sweep passes, and needs time to end that. */
#define LOOK_INTERVAL (20 * MILLISECOND)
#define REST_OF_SWEEP (500 * MILLISECOND)
#define LONGEST_RESTART (5 * SECOND)

struct restart {
	struct list link;
	struct subnet *subnet;
	struct node *node;
	uint64_t guid;
	uint64_t deadline;
	struct timer timer;
};

static struct restart *restart_of(const struct subnet *subnet, const struct node *node)
{
	return map_get(&subnet->faults.restarts_by_node, node->index);
}

bool node_is_restarting(const struct subnet *subnet, const struct node *node)
{
	return restart_of(subnet, node);
}

static void discard(struct restart *restart)
{
	timer_stop(restart->subnet->port.core->timers, &restart->timer);
	map_remove(&restart->subnet->faults.restarts_by_node, restart->node->index);
	list_remove(&restart->link);
	free(restart);
}

void restart_cancel(struct subnet *subnet, struct node *node)
{
	struct restart *restart = restart_of(subnet, node);

	if (!restart)
		return;
	if (restart->guid)
		node_change_guid(node, restart->guid);
	discard(restart);
}

static void power_on(struct timer *timer)
{
	struct restart *restart = container_of(timer, struct restart, timer);
	struct node *node = restart->node;

	restart_cancel(restart->subnet, node);
	node_set_power(node, true);
}

/* Also true where no sweep can come: the node has no switch beside it, or runs a manager. */
static bool has_sweep_passed(struct node *node)
{
	bool awaited = false;

	node_for_each_port(port, node) {
		const struct node *beside = port->peer && !port->cut ? port->peer->node : NULL;

		if (port_info_capabilities(port->info) & CAP_IS_SM)
			return true;
		if (!beside || !beside->sw || beside->powered_off)
			continue;
		if (!switch_info_port_state_change(beside->sw->info))
			return true;
		awaited = true;
	}
	return !awaited;
}

static void look(struct timer *timer)
{
	struct restart *restart = container_of(timer, struct restart, timer);
	struct subnet *subnet = restart->subnet;
	struct timers *timers = subnet->port.core->timers;
	bool patient = timers_now(timers) < restart->deadline;

	if (patient && subnet->managers && has_sweep_passed(restart->node))
		timer_start(timers, timer, REST_OF_SWEEP, power_on);
	else if (patient && subnet->managers)
		timer_start(timers, timer, LOOK_INTERVAL, look);
	else if (patient && subnet->sm && subnet->sm->is_sweeping(subnet->sm))
		timer_start(timers, timer, 0, look);
	else
		power_on(timer);
}

static struct restart *create(struct subnet *subnet, struct node *node)
{
	struct restart *restart = malloc(sizeof(*restart));

	if (!restart || map_put(&subnet->faults.restarts_by_node, node->index, restart)) {
		free(restart);
		return NULL;
	}
	*restart = (struct restart){ .subnet = subnet, .node = node };
	list_append(&subnet->faults.restarts, &restart->link);
	return restart;
}

void restart_begin(struct subnet *subnet, struct node *node, uint64_t guid)
{
	struct restart *restart = restart_of(subnet, node) ?: create(subnet, node);
	struct timers *timers = subnet->port.core->timers;

	if (!restart) { /* without memory it is back at once */
		node_change_guid(node, guid ?: node->guid);
		node_set_power(node, true);
		return;
	}
	restart->guid = guid ?: restart->guid;
	restart->deadline = timers_now(timers) + LONGEST_RESTART;
	timer_start(timers, &restart->timer, 0, look);
}

void restarts_destroy(struct subnet *subnet)
{
	struct restart *restart;

	list_for_each_safe(restart, &subnet->faults.restarts, link)
		discard(restart);
	map_clear(&subnet->faults.restarts_by_node);
}
