#include "gsad/daemon/hardware.h"

#include <stdlib.h>

#include "gsad/hw/hotplug.h"
#include "gsad/io/log.h"
#include "hardware_status.h"

/* A device's events come in a burst, and udev needs a moment to hand over its files. */
#define SETTLE_TIME (200 * MILLISECOND)

/* A port that the last scan found. */
struct slot {
	struct hardware *hardware;
	struct hw_id id;
	struct hw_link *hw; /* NULL if it is not selected, or cannot be read */
	struct daemon_port port;
	struct port_listener listener;
	struct error trouble; /* why it carries no MADs, as last logged */
	/* As the log knows them: a change may be read before its event comes, or come twice. */
	bool down, active;
	uint16_t lid, sm_lid;
};

struct hardware {
	struct daemon *daemon;
	struct hotplug hotplug;
	struct timer scan_timer;
	struct slot **slots; /* in the order of the scan */
	size_t slot_count;
	bool waiting; /* for a first port, and has said so */
};

static void scan(struct timer *timer);

static void scan_soon(struct hardware *hardware)
{
	struct timers *timers = &hardware->daemon->loop.timers;
	struct timer *timer = &hardware->scan_timer;

	if (!timer_running(timer) || timer->due > timers_now(timers) + SETTLE_TIME)
		timer_start(timers, timer, SETTLE_TIME, scan);
}

static void devices_changed(struct hotplug *hotplug)
{
	scan_soon(container_of(hotplug, struct hardware, hotplug));
}

static void link_lost(struct hw_link *link)
{
	scan_soon(link->owner);
}

static void log_event(struct port_listener *listener, struct node_port *local,
		      enum port_event event)
{
	struct slot *slot = container_of(listener, struct slot, listener);
	uint16_t lid = port_lid(local), sm_lid = port_info_sm_lid(local->info);
	const char *name = slot->hw->name;

	if (event == EVENT_LINK_DOWN && !slot->down)
		log_notice("%s: the link is down", name);
	if (lid != slot->lid)
		log_info("%s: the LID is now %u", name, lid);
	if (sm_lid != slot->sm_lid)
		log_info("%s: the manager's LID is now %u", name, sm_lid);
	if (event == EVENT_PKEY_CHANGE)
		log_info("%s: the partitions have changed", name);
	if (event == EVENT_ACTIVE && !slot->active)
		log_notice("%s: the port is Active", name);

	slot->lid = lid;
	slot->sm_lid = sm_lid;
	if (event == EVENT_LINK_DOWN || event == EVENT_LINK_UP || event == EVENT_ACTIVE) {
		slot->down = event == EVENT_LINK_DOWN;
		slot->active = event == EVENT_ACTIVE;
	}
}

static struct gsa_settings slot_settings(const struct slot *slot)
{
	struct config_port config;

	config_for_port(&slot->hardware->daemon->config, slot->id.device, slot->id.number, &config);
	return config.gsa;
}

static void close_slot(struct slot *slot)
{
	if (!slot->hw)
		return;
	daemon_remove_port(&slot->port);
	hw_port_close(slot->hw);
	hw_link_close(slot->hw);
	slot->hw = NULL;
}

/* Says it once, however many scans find the same. */
static void note_trouble(struct slot *slot, int priority, const struct error *error)
{
	if (strcmp(slot->trouble.text, error->text) != 0)
		log_message(priority, "%s", error->text);
	slot->trouble = *error;
}

static bool open_link(struct slot *slot)
{
	struct hw_link *hw;
	struct error error;

	if (hw_link_open(&hw, &slot->hardware->daemon->loop, &slot->id, &error)) {
		note_trouble(slot, LOG_WARNING, &error);
		return false;
	}
	slot->hw = hw;
	slot->hw->lost = link_lost;
	slot->hw->owner = slot->hardware;
	slot->down = slot->active = false;
	slot->lid = port_lid(hw->local);
	slot->sm_lid = port_info_sm_lid(hw->local->info);
	slot->listener.event = log_event;
	list_append(&slot->hw->listeners, &slot->listener.link);
	return true;
}

static bool open_port(struct slot *slot)
{
	const struct gsa_settings settings = slot_settings(slot);
	struct hw_link *hw = slot->hw;
	struct error error;
	int err = hw_port_open(hw, &slot->hardware->daemon->core, &settings, &error);

	if (err) {
		note_trouble(slot, err == -EOPNOTSUPP ? LOG_INFO : LOG_WARNING, &error);
		return false;
	}
	slot->trouble.text[0] = '\0';
	log_info("%s: serving this %s port, which is %s", hw->name,
		 link_layer_name(hw->id.link_layer), port_state_name(port_state(hw->local)));
	return true;
}

/* Brings a slot as far as the settings and the kernel allow. */
static void update_slot(struct slot *slot)
{
	struct daemon *daemon = slot->hardware->daemon;
	const struct config *config = &daemon->config;
	const struct gsa_settings settings = slot_settings(slot);
	struct error error;

	if (!config_serves_port(config, slot->id.device, slot->id.number)) {
		close_slot(slot);
		error_format(&error, "%s/%u: left out by [ports] in gsa.conf", slot->id.device,
			     slot->id.number);
		note_trouble(slot, LOG_INFO, &error);
		return;
	}
	if (!slot->hw) {
		if (!open_link(slot))
			return;
		open_port(slot);
		daemon_add_port(daemon, &slot->port, slot->hw->port, slot->hw);
	} else if (slot->hw->port) {
		hw_port_configure(slot->hw->port, &settings);
	} else if (open_port(slot)) {
		daemon_remove_port(&slot->port);
		daemon_add_port(daemon, &slot->port, slot->hw->port, slot->hw);
	}
	/* A little behind the health poll, which then does the work and saves a wake-up. */
	hw_link_set_poll_interval(slot->hw, config->health.interval + config->health.interval / 4);
}

static bool same_port(const struct hw_id *a, const struct hw_id *b)
{
	return strcmp(a->device, b->device) == 0 && a->number == b->number &&
	       a->link_layer == b->link_layer && a->instance == b->instance;
}

/* Puts the slot at its port's place in @slots, or frees it if the port has gone. */
static void carry_over(struct slot *slot, struct slot **slots, const struct hw_ids *ids)
{
	size_t place = 0;

	while (place < ids->count && !same_port(&slot->id, &ids->items[place]))
		place++;
	if (place < ids->count && slot->hw)
		hw_link_check(slot->hw);
	if (place < ids->count && !(slot->hw && slot->hw->gone)) {
		slots[place] = slot;
		return;
	}
	if (slot->hw)
		log_notice("%s: the port has gone", slot->hw->name);
	close_slot(slot);
	free(slot);
}

/* Leaves one slot for each port, as far as memory allows. */
static int match_slots(struct hardware *hardware, const struct hw_ids *ids)
{
	struct slot **slots = calloc(ids->count + 1, sizeof(*slots));

	if (!slots)
		return -ENOMEM;
	while (hardware->slot_count)
		carry_over(hardware->slots[--hardware->slot_count], slots, ids);
	free(hardware->slots);
	hardware->slots = slots;

	for (size_t i = 0; i < ids->count; i++) {
		struct slot *slot = slots[i] ? slots[i] : calloc(1, sizeof(*slot));

		if (!slot)
			continue;
		slot->hardware = hardware;
		slot->id = ids->items[i];
		slots[hardware->slot_count++] = slot;
	}
	return hardware->slot_count == ids->count ? 0 : -ENOMEM;
}

static void update_slots(struct hardware *hardware)
{
	bool serving = false;

	for (size_t i = 0; i < hardware->slot_count; i++) {
		update_slot(hardware->slots[i]);
		serving |= hardware->slots[i]->hw != NULL;
	}
	if (!serving && !hardware->waiting)
		log_notice(hardware->slot_count
				   ? "no RDMA port to serve yet; waiting for one"
				   : "no RDMA port yet; waiting for one. "
				     "For a subnet that needs no hardware, use --topology");
	hardware->waiting = !serving;
}

static void scan(struct timer *timer)
{
	struct hardware *hardware = container_of(timer, struct hardware, scan_timer);
	struct daemon *daemon = hardware->daemon;
	struct hw_ids ids;
	int err = hw_scan(&ids);

	if (!err)
		err = match_slots(hardware, &ids);
	free(ids.items);
	update_slots(hardware);
	daemon_ports_scanned(daemon);
	if (err)
		log_error("cannot list the RDMA ports: %s", strerror(-err));
	if (err || (!hardware->hotplug.readable && !hw_is_attached()))
		timer_start(&daemon->loop.timers, timer, daemon->config.health.interval, scan);
}

static int start(void *state, struct daemon *daemon, struct error *error)
{
	struct hardware *hardware = state;

	hardware->daemon = daemon;
	/* Events first, or a device that comes during the scan would be missed. */
	if (!hw_is_attached() &&
	    hotplug_start(&hardware->hotplug, &daemon->loop, devices_changed, error))
		log_warning("%s; looking for ports at every health poll instead", error->text);
	scan(&hardware->scan_timer);
	return 0;
}

static void stop(void *state)
{
	struct hardware *hardware = state;

	for (size_t i = 0; i < hardware->slot_count; i++) {
		close_slot(hardware->slots[i]);
		free(hardware->slots[i]);
	}
	free(hardware->slots);
	timer_stop(&hardware->daemon->loop.timers, &hardware->scan_timer);
	hotplug_stop(&hardware->hotplug);
}

static void reload(void *state)
{
	struct hardware *hardware = state;

	scan(&hardware->scan_timer);
}

static json_t *describe_other_port(const struct slot *slot)
{
	char name[PORT_NAME_SIZE];
	/* The message starts with the port's name. */
	const char *reason = strstr(slot->trouble.text, ": ");
	json_t *status;

	snprintf(name, sizeof(name), "%s/%u", slot->id.device, slot->id.number);
	status = json_pack("{s:o, s:s, s:o, s:[]}", "name", json_text(name, sizeof(name)),
			   "link_layer", link_layer_name(slot->id.link_layer), "reason",
			   json_text(reason ? reason + 2 : "", sizeof(slot->trouble.text)),
			   "classes");
	if (status && slot->hw)
		daemon_port_status(&slot->port, status);
	return status;
}

static void add_status(void *state, json_t *status)
{
	struct hardware *hardware = state;
	json_t *others = json_array();

	for (size_t i = 0; i < hardware->slot_count; i++) {
		const struct slot *slot = hardware->slots[i];

		if (!slot->hw || !slot->hw->port)
			json_array_append_new(others, describe_other_port(slot));
	}
	json_object_set_new(status, "other_ports", others);
}

static void add_port_status(const struct daemon_port *port, const void *own UNUSED, json_t *status)
{
	status_add_link(status, port->hw);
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
