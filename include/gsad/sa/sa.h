/*
 * The subnet administrator of a soft subnet. It answers at the built-in SM's port from the live
 * node state, and itself keeps only multicast groups, services and subscriptions.
 */
#pragma once

#include "gsad/core/port.h"
#include "gsad/node/sm_view.h"

/* Past these, a request is refused with "no resources". A table may be MAD_MAX_LENGTH long. */
#define SA_MAX_GROUPS 4096
#define SA_MAX_MEMBERSHIPS (1U << 20)
#define SA_MAX_SERVICES 65536
#define SA_MAX_SUBSCRIPTIONS 65536
/* Each port may have this many of each of the last three, whatever the others have. */
#define SA_PORT_RESERVE 16
/* Past this many long tables in the making, the port with most of them gets Busy for one. */
#define SA_MAX_JOBS 64
/* A subscriber that falls further behind loses the oldest. */
#define SA_MAX_NOTICES 65536

struct sa;

/* A stopped SA, or NULL. A requester that shows @sm_key is trusted with keys. */
struct sa *sa_create(struct port *port, struct node_set *nodes, const struct sm_view *sm,
		     uint64_t sm_key);
/* Stops it first. Takes NULL. */
void sa_destroy(struct sa *sa);

/* Starts to answer at the SM's port, with the broadcast group. Returns 0 or -ENOMEM. */
int sa_start(struct sa *sa);
/* Forgets all registrations, and leaves the switches as they are. Does nothing if stopped. */
void sa_stop(struct sa *sa);

/* A stopped SA ignores the rest. Nothing is called back from inside them. */

/* The link at a switch's @port has gone down. */
void sa_link_down(struct sa *sa, const struct node_port *port);

/*
 * The routes and the SM's view are current. Brings one multicast group up to date, and returns the
 * work that it took. Start with @next at 0, and go on until it returns 0.
 */
uint32_t sa_update_group(struct sa *sa, uint32_t *next);

/* An end port has come into service or gone out of it. Its GID must still be readable. */
void sa_port_changed(struct sa *sa, struct node_port *port, bool in_service);

/* A trap has arrived. @notice is the SMP's data. */
void sa_notice(struct sa *sa, const uint8_t notice[static SMP_DATA_SIZE]);
