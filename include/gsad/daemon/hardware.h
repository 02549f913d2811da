/*
 * Hardware mode: opens the ports that gsa.conf selects, as they come and go. A port that carries
 * MADs reaches the other parts through port_added(), and hw_port_link() gives its link. A part
 * that wants every port, iWARP included, follows the links.
 */
#pragma once

#include "gsad/daemon/daemon.h"
#include "gsad/hw/port.h"

extern const struct daemon_part hardware_part;
/* What is served on the ports. The first also serves a soft subnet's nodes. */
extern const struct daemon_part vendor_part, hardware_sma_part, hardware_sa_part;

/* Embedded in the follower. link->port is set before added() if the port could be opened. */
struct link_follower {
	struct list link;
	void (*added)(struct link_follower *follower, struct hw_link *link);
	/* Let go here of all that holds the device, or its removal waits. */
	void (*removed)(struct link_follower *follower, struct hw_link *link);
	/* Optional. After each scan, which device events prompt whether or not they concern a link.
	 */
	void (*scanned)(struct link_follower *follower);
	/* Optional. As port_status(), but for a link that has no port. */
	void (*status)(struct link_follower *follower, const struct hw_link *link, json_t *status);
};

/* For parts after hardware_part. Calls added() for the links that are there already. */
void hardware_follow(struct daemon *daemon, struct link_follower *follower);
/* Calls removed() for each link. Does nothing to a zeroed follower. */
void hardware_unfollow(struct daemon *daemon, struct link_follower *follower);

/* NULL unless @port caches paths. */
const struct path_cache *port_path_cache(const struct daemon *daemon, const struct port *port);

/* The settings for @port: with its overrides, if it is a hardware one. */
void port_config(const struct daemon *daemon, const struct port *port, struct config_port *config);

/* Why service_start() gave @err, and what to do. */
const char *claim_refusal(int err);

/*
 * Appends {"class", "served", "reason"} to the "classes" of a port's status. @reason says why it
 * is not served and what to do, or else how it is served; it may be "".
 */
void status_add_class(json_t *port_status, const char *name, bool served, const char *reason);
