#include "gsad/hw/port_set.h"

#include <stdlib.h>

#include "gsad/hw/port.h"
#include "gsad/io/log.h"

/* A device's events come in a burst, and udev needs a moment to hand over its files. */
#define SCAN_DELAY (200 * MILLISECOND)

static void scan_due(struct timer *timer)
{
	port_set_scan(container_of(timer, struct port_set, scan_timer));
}

static void scan_soon(struct port_set *set)
{
	struct timers *timers = &set->loop->timers;
	struct timer *timer = &set->scan_timer;

	if (!timer_running(timer) || timer->due > timers_now(timers) + SCAN_DELAY)
		timer_start(timers, timer, SCAN_DELAY, scan_due);
}

static void devices_changed(struct hotplug *hotplug)
{
	scan_soon(container_of(hotplug, struct port_set, hotplug));
}

static void link_lost(struct hw_link *link)
{
	scan_soon(link->owner);
}

static void close_slot(struct port_set *set, struct port_slot *slot)
{
	if (!slot->link)
		return;
	set->removed(set, slot);
	hw_port_close(slot->link);
	hw_link_close(slot->link);
	slot->link = NULL;
}

/* Says it once, however many scans find the same. */
static void note_trouble(struct port_slot *slot, int err, const struct error *error)
{
	if (strcmp(slot->trouble.text, error->text) != 0)
		log_message(err == -EOPNOTSUPP ? LOG_INFO : LOG_WARNING, "%s", error->text);
	slot->trouble = *error;
}

static int open_link(struct port_set *set, struct port_slot *slot, struct error *error)
{
	struct hw_link *link;
	int err = hw_link_open(&link, set->loop, &slot->id, error);

	if (err)
		return err;
	link->lost = link_lost;
	link->owner = set;
	link_log_start(&slot->log, link);
	slot->link = link;
	return 0;
}

static bool open_port(struct port_set *set, struct port_slot *slot,
		      const struct gsa_settings *settings)
{
	struct hw_link *link = slot->link;
	struct error error;
	int err = hw_port_open(link, set->core, settings, &error);

	if (err) {
		note_trouble(slot, err, &error);
		return false;
	}
	slot->trouble.text[0] = '\0';
	log_info("%s: serving this %s port, which is %s", link->name,
		 link_layer_name(link->id.link_layer), port_state_name(port_state(link->local)));
	return true;
}

/* Brings a slot as far as the settings and the kernel allow. */
static int update_slot(struct port_set *set, struct port_slot *slot, struct error *error)
{
	const struct hw_id *id = &slot->id;
	struct config_port config;

	if (!config_serves_port(set->config, id->device, id->number)) {
		close_slot(set, slot);
		return error_set(error, EOPNOTSUPP, "%s/%u: left out by [ports] in gsa.conf",
				 id->device, id->number);
	}
	config_for_port(set->config, id->device, id->number, &config);
	if (!slot->link) {
		int err = open_link(set, slot, error);

		if (err)
			return err;
		open_port(set, slot, &config.gsa);
		set->added(set, slot);
	} else if (slot->link->port) {
		hw_port_configure(slot->link->port, &config.gsa);
	} else if (open_port(set, slot, &config.gsa)) {
		set->removed(set, slot);
		set->added(set, slot);
	}
	hw_link_set_limits(slot->link, &config.gsa);
	slot->link->id.smi = id->smi;
	/* A little behind the health poll, which then does the work and saves a wake-up. */
	hw_link_set_poll_interval(slot->link, config.health.interval + config.health.interval / 4);
	return 0;
}

static void update_slots(struct port_set *set)
{
	bool serving = false;

	for (size_t i = 0; i < set->count; i++) {
		struct error error;
		int err = update_slot(set, set->slots[i], &error);

		if (err)
			note_trouble(set->slots[i], err, &error);
		serving |= !err;
	}
	if (!serving && !set->waiting)
		log_notice(set->count ? "no RDMA port to serve yet; waiting for one"
				      : "no RDMA port yet; waiting for one. "
					"For a subnet that needs no hardware, use --topology");
	set->waiting = !serving;
}

static bool same_port(const struct hw_id *a, const struct hw_id *b)
{
	return strcmp(a->device, b->device) == 0 && a->number == b->number &&
	       a->link_layer == b->link_layer && a->instance == b->instance;
}

/* Puts the slot at its port's place in @slots, or frees it if the port has gone. */
static void carry_over(struct port_set *set, struct port_slot *slot, struct port_slot **slots,
		       const struct hw_ids *ids)
{
	size_t place = 0;

	while (place < ids->count && !same_port(&slot->id, &ids->items[place]))
		place++;
	/* udev's mark may come after the port. */
	if (place < ids->count && slot->id.role != ids->items[place].role)
		close_slot(set, slot);
	if (place < ids->count && slot->link)
		hw_link_check(slot->link);
	if (place < ids->count && !(slot->link && slot->link->gone)) {
		slots[place] = slot;
		return;
	}
	if (slot->link)
		log_notice("%s: the port has gone", slot->link->name);
	close_slot(set, slot);
	free(slot);
}

/* Leaves one slot for each port, as far as memory allows. */
static int match_slots(struct port_set *set, const struct hw_ids *ids)
{
	struct port_slot **slots = calloc(ids->count + 1, sizeof(*slots));

	if (!slots)
		return -ENOMEM;
	while (set->count)
		carry_over(set, set->slots[--set->count], slots, ids);
	free(set->slots);
	set->slots = slots;

	for (size_t i = 0; i < ids->count; i++) {
		struct port_slot *slot = slots[i] ?: calloc(1, sizeof(*slot));

		if (!slot)
			continue;
		slot->id = ids->items[i];
		slots[set->count++] = slot;
	}
	return set->count == ids->count ? 0 : -ENOMEM;
}

void port_set_scan(struct port_set *set)
{
	struct hw_ids ids;
	int err = hw_scan(&ids);

	if (!err)
		err = match_slots(set, &ids);
	free(ids.items);
	update_slots(set);
	set->scanned(set);
	if (err)
		log_error("cannot list the RDMA ports: %s", strerror(-err));
	if (err || (!set->hotplug.readable && !hw_is_attached()))
		timer_start(&set->loop->timers, &set->scan_timer, set->config->health.interval,
			    scan_due);
}

void port_set_start(struct port_set *set)
{
	struct error error;

	/* Events first, or a device that comes during the scan would be missed. */
	if (!hw_is_attached() && hotplug_start(&set->hotplug, set->loop, devices_changed, &error))
		log_warning("%s; looking for ports at every health poll instead", error.text);
	port_set_scan(set);
}

void port_set_stop(struct port_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		close_slot(set, set->slots[i]);
		free(set->slots[i]);
	}
	free(set->slots);
	timer_stop(&set->loop->timers, &set->scan_timer);
	hotplug_stop(&set->hotplug);
}
