/* Answers the kernel's path requests from the caches of the ports that have one. */
#pragma once

#include "gsad/hw/link.h"
#include "gsad/hw/path_netlink.h"
#include "gsad/sa_client/path_cache.h"

struct path_service {
	struct path_netlink netlink; /* open only while there is a port */
	struct error trouble;	     /* why it could not be opened */
	struct list ports;
};

struct path_port {
	struct list link;
	struct path_service *service; /* NULL unless the cache runs */
	const struct hw_link *hw;
	struct path_cache cache;
};

void path_service_init(struct path_service *service);

/* Starts the port's cache, or logs why it cannot. */
void path_service_add(struct path_service *service, struct path_port *port,
		      const struct hw_link *link, struct sa_client *client, uint32_t capacity);
/* Does nothing to one that has no cache. */
void path_service_remove(struct path_port *port);

/* What people should know of a cache that runs, or "". */
const char *path_port_remark(const struct path_port *port);
