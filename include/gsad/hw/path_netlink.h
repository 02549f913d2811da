/*
 * The kernel's path requests. While anybody listens on RDMA netlink, the kernel asks there before
 * it asks the SA, and waits two seconds. So each request must be answered or declined.
 */
#pragma once

#include "gsad/hw/scan.h"
#include "gsad/io/loop.h"
#include "gsad/sa_client/query.h"

struct path_request {
	uint32_t sequence;
	char device[HW_DEVICE_NAME_SIZE];
	uint8_t port;
	struct sa_query query; /* what the kernel would ask the SA */
};

struct path_netlink {
	struct event *readable; /* NULL while closed */
	void (*request)(struct path_netlink *netlink, const struct path_request *request);
};

/* Fails with -EPERM, before it listens, if the kernel would not take our answers. */
int path_netlink_open(struct path_netlink *netlink, struct loop *loop,
		      void (*request)(struct path_netlink *netlink,
				      const struct path_request *request),
		      struct error *error);
/* Does nothing to a zeroed or closed one. */
void path_netlink_close(struct path_netlink *netlink);

/* With a PathRecord, or NULL to send the kernel to the SA. */
void path_netlink_answer(struct path_netlink *netlink, uint32_t sequence, const uint8_t *record);

/* Whether another program listens too, as ibacm does. */
bool path_netlink_has_rival(const struct path_netlink *netlink);

/*
 * Reads one message, aligned as a netlink header is. Returns 0; -ENOMSG if it is no path request;
 * or -EINVAL, with the sequence number set, for one that must be declined.
 */
int path_request_parse(struct path_request *request, const void *message, size_t length);
