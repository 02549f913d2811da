/* The machine's RDMA ports, as they come and go. Those that the settings select are kept open. */
#pragma once

#include "gsad/config/config.h"
#include "gsad/hw/hotplug.h"
#include "gsad/hw/link_log.h"

/* A port that the last scan found. */
struct port_slot {
	struct hw_id id;
	struct hw_link *link; /* NULL if it is not selected, or cannot be read */
	struct error trouble; /* why it carries no MADs, after its name and ": " */
	struct link_log log;
	void *owner;
};

struct port_set {
	/* The caller fills in these. */
	struct loop *loop;
	struct core *core;
	const struct config *config;
	/* A link that gets its MADs later than its state is removed, and added again. */
	void (*added)(struct port_set *set, struct port_slot *slot);
	void (*removed)(struct port_set *set, struct port_slot *slot);
	void (*scanned)(struct port_set *set);

	struct port_slot **slots; /* in the order of the scan */
	size_t count;
	struct hotplug hotplug;
	struct timer scan_timer;
	bool waiting; /* for a first port, and has said so */
};

void port_set_start(struct port_set *set);
void port_set_stop(struct port_set *set);

/* Looks for ports now, and takes up changed settings. */
void port_set_scan(struct port_set *set);
