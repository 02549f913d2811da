/*
 * Gives LIDs out, and keeps sm->by_lid. A port's LIDs stay reserved for it while it is away, so
 * what one port does never renumbers another.
 */
#pragma once

#include "gsad/node/sm_view.h"

struct lids {
	struct sm_view *sm;
	bool trusting; /* another SM has set the LIDs, which count for more than reservations */
	uint16_t next; /* none below it is free */
	bool reserved[LID_UNICAST_MAX + 1];
};

struct lid_range {
	uint16_t first, end;
};

/* The LIDs that an end port was given last, whether it has them now or not. */
struct lid_range lids_known(const struct node_port *port);

static inline bool lids_held(const struct lids *lids, const struct node_port *port)
{
	return sm_port_by_lid(lids->sm, port->known_lid) == port;
}

static inline bool lids_unchanged(const struct node_port *port)
{
	return port_info_lid(port->info) == port->known_lid &&
	       port_info_lmc(port->info) == port->known_lmc;
}

/* Starts a round. Each step below is then taken for all ports in it, before the next. */
void lids_begin(struct lids *lids, bool trusting);

/* For a port that is out of reach, or whose LID has changed. */
void lids_release(struct lids *lids, const struct node_port *port);
/* A port in reach keeps the LIDs that it shows, unless they are another's. */
void lids_keep(struct lids *lids, struct node_port *port, bool in_reach);
/* One that is left without gets its old ones back, or else the lowest that is free. */
void lids_give(struct lids *lids, struct node_port *port);
