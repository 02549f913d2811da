/* Which ports a node has, had and should have. */
#include "ports.h"

#include <inttypes.h>
#include <stdlib.h>

struct monitor *monitor_create(struct node_health *node)
{
	struct monitor *monitor = calloc(1, sizeof(*monitor));

	if (!monitor)
		return NULL;
	monitor->timers = node->core->timers;
	monitor->changed = monitor_changed;
	monitor->owner = node;
	monitor->health.limits = node->config->health;
	monitor->health.gone = true;
	list_append(&node->monitors, &monitor->link);
	return monitor;
}

void monitor_destroy(struct monitor *monitor)
{
	((struct node_health *)monitor->owner)->unsaved = true;
	monitor_stop(monitor);
	list_remove(&monitor->link);
	free(monitor);
}

/* Names are no guide: udev changes them, and when an adapter fails the later ones move up. */
static struct monitor *find_earlier(struct node_health *node, const struct hw_link *hw)
{
	struct monitor *monitor, *found = NULL;

	list_for_each(monitor, &node->monitors, link) {
		if (!monitor->health.gone || monitor->node_guid != hw->local->node->guid ||
		    monitor->number != hw->id.number)
			continue;
		if (!strcmp(monitor->health.name, hw->name))
			return monitor;
		if (monitor->node_guid && monitor->health.link_layer == hw->id.link_layer)
			found = monitor;
	}
	return found;
}

struct monitor *node_health_add(struct node_health *node, struct hw_link *hw,
				const struct config_health *limits)
{
	struct monitor *earlier = find_earlier(node, hw);
	struct monitor *monitor = earlier ?: monitor_create(node);

	if (!monitor)
		return NULL;
	monitor->is_new = !earlier;
	memcpy(monitor->health.name, hw->name, sizeof(hw->name));
	monitor->health.limits = *limits;
	monitor->health.unsaved = true;
	monitor_start_hardware(monitor, hw);
	return monitor;
}

struct monitor *node_health_add_soft(struct node_health *node, struct port *port,
				     struct node_port *local, const struct config_health *limits)
{
	struct monitor *monitor = monitor_create(node);

	if (!monitor)
		return NULL;
	snprintf(monitor->health.name, sizeof(monitor->health.name), "%s:%u",
		 local->node->description, local->number);
	monitor->health.limits = *limits;
	monitor_start_soft(monitor, port, local);
	return monitor;
}

static struct monitor *find_namesake(struct node_health *node, const struct monitor *gone)
{
	struct monitor *monitor;

	list_for_each(monitor, &node->monitors, link)
		if (!monitor->health.gone && !strcmp(monitor->health.name, gone->health.name))
			return monitor;
	return NULL;
}

static bool is_selected(const struct node_health *node, const struct monitor *monitor)
{
	const char *name = monitor->health.name;
	char device[PORT_NAME_SIZE];

	snprintf(device, sizeof(device), "%.*s", (int)strcspn(name, "/"), name);
	return config_serves_port(node->config, device, monitor->number);
}

/* For a port that has gone. Returns whether it is still missed. */
static bool hand_over(struct node_health *node, struct monitor *gone)
{
	struct monitor *heir = find_namesake(node, gone);

	if (gone->role != HW_ROLE_FABRIC || !is_selected(node, gone))
		return false;
	/* A new adapter in its place is a repair, if its link comes up too. */
	if (heir && heir->is_new) {
		heir->health.was_up |= gone->health.was_up;
		return false;
	}
	if (heir)
		snprintf(gone->health.name, sizeof(gone->health.name), "0x%016" PRIx64 "/%u",
			 gone->node_guid, gone->number);
	return true;
}

void node_health_tidy(struct node_health *node)
{
	struct monitor *monitor;

	list_for_each(monitor, &node->monitors, link)
		monitor->is_obsolete = monitor->health.gone && !hand_over(node, monitor);
	list_for_each_safe(monitor, &node->monitors, link) {
		monitor->is_new = false;
		if (monitor->is_obsolete)
			monitor_destroy(monitor);
	}
}

/* @name is a port's, or its device's. */
static bool is_called(const struct monitor *monitor, const char *name)
{
	const char *own = monitor->health.name;
	size_t length = strlen(name);

	return !strncasecmp(own, name, length) && (!own[length] || own[length] == '/');
}

int node_health_forget(struct node_health *node, const char *name, struct error *error)
{
	struct monitor *monitor;
	bool found = !*name;

	list_for_each_safe(monitor, &node->monitors, link) {
		if (*name && !is_called(monitor, name))
			continue;
		found = true;
		if (monitor->health.gone)
			monitor_destroy(monitor);
		else
			monitor_forget(monitor);
	}
	if (found)
		return 0;
	return error_set(error, ENOENT,
			 "no port is called \"%s\"; \"gsactl health --json\" lists them", name);
}

uint64_t node_health_host(const struct node_health *node)
{
	const struct monitor *monitor;
	uint64_t lowest = 0;

	list_for_each(monitor, &node->monitors, link)
		if (!monitor->health.gone && monitor->node_guid &&
		    (!lowest || monitor->node_guid < lowest))
			lowest = monitor->node_guid;
	return lowest;
}

struct census {
	uint32_t known, working;
};

/* Of the ports called @name, or of all if that is NULL. */
static struct census count_ports(const struct node_health *node, const char *name, bool any_role)
{
	struct census census = { 0 };
	const struct monitor *monitor;

	list_for_each(monitor, &node->monitors, link) {
		if ((name && !is_called(monitor, name)) ||
		    (!any_role && monitor->role != HW_ROLE_FABRIC))
			continue;
		census.known++;
		census.working += !monitor->health.gone && monitor->health.state == PORT_ACTIVE;
	}
	return census;
}

/* Whether the settings name it or its device, and no port of that name works. */
static bool is_asked_for(const struct node_health *node, const struct monitor *monitor)
{
	char name[CONFIG_PORT_NAME_SIZE];

	for (size_t place = 0; config_next_named_port(node->config, &place, name);)
		if (is_called(monitor, name) && !count_ports(node, name, true).working)
			return true;
	return false;
}

/* A container may see nothing but virtual functions. */
static bool has_working_function(const struct node_health *node)
{
	const struct monitor *monitor;

	list_for_each(monitor, &node->monitors, link)
		if (monitor->role == HW_ROLE_VIRTUAL && monitor->health.state == PORT_ACTIVE)
			return true;
	return false;
}

static void check_presence(const struct node_health *node, struct findings *findings)
{
	const struct finding like = { .check = health_check_names[HEALTH_STATE],
				      .severity = SEVERITY_ERROR,
				      .blame = BLAME_LOCAL };
	uint32_t expected = node->is_soft ? 0 : node->config->health.expected_ports;
	struct census own = count_ports(node, NULL, false);
	char name[CONFIG_PORT_NAME_SIZE];
	struct finding *finding = NULL;

	if (!own.known && !has_working_function(node))
		finding = findings_add(findings, &like, "there is no RDMA port%s",
				       *node->config->ports.include ? " that fits [ports] Include"
								    : "");
	else if (own.working < expected)
		finding = findings_add(findings, &like, "%u of the %u expected ports %s Active",
				       own.working, expected, own.working == 1 ? "is" : "are");
	finding_advise(finding, "see that each adapter shows in lspci, and read the kernel's log");

	for (size_t place = 0;
	     !node->is_soft && config_next_named_port(node->config, &place, name);) {
		if (count_ports(node, name, true).known)
			continue;
		finding = findings_add(findings, &like,
				       "[ports] Include names it, but it is not there");
		finding_add_subject(finding, 0, WHOLE_NODE, name);
		finding_advise(finding, "compare the name with those that ibstat prints");
	}
}

size_t node_health_judge(const struct node_health *node, struct findings *findings)
{
	bool any_works = count_ports(node, NULL, false).working;
	const struct monitor *monitor;

	check_presence(node, findings);
	for_each_judged(monitor, node)
		health_judge(&monitor->health, !any_works || is_asked_for(node, monitor),
			     timers_now(node->core->timers), findings);
	return health_rank(findings);
}
