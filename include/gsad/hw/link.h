/*
 * One RDMA port of any link layer, whether or not it carries MADs: its state and its events.
 * Events come from libibverbs, or from polling where the port has no verbs device.
 */
#pragma once

#include "gsad/core/port.h"
#include "gsad/hw/scan.h"
#include "gsad/io/loop.h"
#include "gsad/node/node.h"

struct hw_link {
	struct hw_id id;
	char name[PORT_NAME_SIZE]; /* "mlx5_0/1" */
	struct loop *loop;
	struct node_port *local; /* the read-only mirror; current by the time an event is heard */
	struct link_rate rate;	 /* zeroed if unknown; unlike port_rate(), right on Ethernet too */
	bool requires_grh;	 /* in every packet from QP1, as some virtual ports do */
	struct list listeners;	 /* of struct port_listener */
	struct port *port;	 /* for its MADs, or NULL; its listeners hear the same events */
	struct ibv_context
		*verbs; /* NULL while polling; what is made on it must go with the link */

	struct answer_limit limits[2]; /* for QP0, and for all else; none at first */

	/*
	 * For the owner. lost() says that the device has gone, and must not close the link itself.
	 */
	void (*lost)(struct hw_link *link);
	void *owner;
	bool gone;

	struct event *verbs_event;
	struct timer poll_timer;
	uint64_t poll_interval;
	unsigned int polls;
	struct hw_reading *last;
};

/* Fails with -EOPNOTSUPP on Omni-Path. */
int hw_link_open(struct hw_link **opened, struct loop *loop, const struct hw_id *id,
		 struct error *error);
/* Its port must be closed first. Does nothing to NULL. */
void hw_link_close(struct hw_link *link);

/*
 * Reads the port now, raises an event for each change, and puts off the link's own next poll.
 * Hardware has no event for a link that trains and waits in Init, so only this finds that.
 */
void hw_link_poll(struct hw_link *link);

/* For while it has no verbs device. The default is a second. */
void hw_link_set_poll_interval(struct hw_link *link, uint64_t interval);

void hw_link_set_limits(struct hw_link *link, const struct gsa_settings *settings);

/* For an answer that is no MAD: whether the limits allow it. If so, it counts towards them. */
bool hw_link_may_answer(struct hw_link *link, const struct mad_address *sender, size_t length);

/* After a device event: takes up a verbs device that has come, or sets `gone` if it is going. */
void hw_link_check(struct hw_link *link);

/* Sets `gone`, and tells the owner. */
void hw_link_lose(struct hw_link *link);

/*
 * Addresses QP1 of @gid on a RoCE port: with a GRH, from the RoCE v2 GID of the same family that
 * is most like it, which is also copied to @source. Returns 0 or -EADDRNOTAVAIL.
 */
int hw_link_address(const struct hw_link *link, const uint8_t gid[static GID_SIZE],
		    struct mad_address *peer, uint8_t source[static GID_SIZE]);
