/* This machine's ports, for the other parts. */
#include "gsad/daemon/hardware.h"

#include <infiniband/verbs.h>
#include <stdlib.h>

#include "gsad/hw/port_set.h"
#include "gsad/io/log.h"

struct hardware {
	struct daemon *daemon;
	struct port_set set;
};

static struct daemon *daemon_of(struct port_set *set)
{
	return container_of(set, struct hardware, set)->daemon;
}

static void added(struct port_set *set, struct port_slot *slot)
{
	slot->owner = malloc(sizeof(struct daemon_port));
	if (slot->owner)
		daemon_add_port(daemon_of(set), slot->owner, slot->link->port, slot->link);
	else
		log_error("%s: not serving this port: out of memory", slot->link->name);
}

static void removed(struct port_set *set UNUSED, struct port_slot *slot)
{
	if (slot->owner)
		daemon_remove_port(slot->owner);
	free(slot->owner);
	slot->owner = NULL;
}

static void scanned(struct port_set *set)
{
	daemon_ports_scanned(daemon_of(set));
}

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	struct hardware *hardware = state;

	hardware->daemon = daemon;
	hardware->set = (struct port_set){
		.loop = &daemon->loop,
		.core = &daemon->core,
		.config = &daemon->config,
		.added = added,
		.removed = removed,
		.scanned = scanned,
	};
	/* The watcher forks, which before Linux 5.12 parts a process from its queues. */
	if (daemon->config.fabric.watch)
		ibv_fork_init();
	port_set_start(&hardware->set);
	return 0;
}

static void stop(void *state)
{
	port_set_stop(&((struct hardware *)state)->set);
}

static void reload(void *state)
{
	port_set_scan(&((struct hardware *)state)->set);
}

static json_t *describe_other_port(const struct port_slot *slot)
{
	char name[PORT_NAME_SIZE];
	const char *reason = strstr(slot->trouble.text, ": ");
	json_t *status;

	snprintf(name, sizeof(name), "%s/%u", slot->id.device, slot->id.number);
	status = json_of(
		{ "name", json_text(name, sizeof(name)) },
		{ "link_layer", json_string(link_layer_name(slot->id.link_layer)) },
		{ "reason", json_text(reason ? reason + 2 : "", sizeof(slot->trouble.text)) },
		{ "classes", json_array() });
	if (status && slot->owner)
		daemon_port_status(slot->owner, status);
	return status;
}

static void add_status(void *state, json_t *status)
{
	const struct port_set *set = &((const struct hardware *)state)->set;
	json_t *others = json_array();

	for (size_t i = 0; i < set->count; i++) {
		const struct port_slot *slot = set->slots[i];

		if (!slot->link || !slot->link->port)
			json_array_append_new(others, describe_other_port(slot));
	}
	json_object_set_new(status, "other_ports", others);
}

static void add_port_status(const struct daemon_port *port, const void *own UNUSED, json_t *status)
{
	const struct hw_link *link = port->hw;
	const struct node_port *local = link->local;
	char rate[LINK_RATE_NAME_SIZE];

	json_object_set_new(status, "link_layer",
			    json_string(link_layer_name(link->id.link_layer)));
	json_object_set_new(status, "role", json_string(hw_role_name(link->id.role)));
	json_object_set_new(status, "state", json_string(port_state_name(port_state(local))));
	json_object_set_new(status, "rate",
			    link->rate.width ? json_string(link_rate_name(link->rate, rate))
					     : json_null());
	json_object_set_new(status, "events", json_string(link->verbs ? "verbs" : "polling"));
	if (link->id.link_layer != LINK_INFINIBAND)
		return;
	json_object_set_new(status, "guid", json_identifier(local->guid));
	json_object_set_new(status, "lid", json_integer(port_lid(local)));
	json_object_set_new(status, "sm_lid", json_integer(port_info_sm_lid(local->info)));
}

void status_add_class(json_t *port_status, const char *name, bool served, const char *reason)
{
	if (!json_object_get(port_status, "classes"))
		json_object_set_new(port_status, "classes", json_array());
	json_array_append_new(json_object_get(port_status, "classes"),
			      json_of({ "class", json_string(name) },
				      { "served", json_boolean(served) },
				      { "reason", json_text(reason, strlen(reason)) }));
}

const struct daemon_part hardware_part = {
	.name = "hardware",
	.modes = MODE_HARDWARE,
	.state_size = sizeof(struct hardware),
	.start = start,
	.stop = stop,
	.reload = reload,
	.status = add_status,
	.port.status = add_port_status,
};
