/* Serves /metrics and /metrics/fabric over HTTP, to a bounded number of connections. */
#pragma once

#include <netinet/in.h>

#include "gsad/io/loop.h"
#include "gsad/io/metrics_page.h"

#define METRICS_SEATS 64

struct metrics_seat {
	struct bufferevent *stream; /* a reference of our own, so it may outlast its connection */
	struct timers *timers;
	struct timer deadline;
};

/* Embedded in its owner, who zeroes it and sets the functions. */
struct metrics_server {
	void (*write)(struct metrics_server *server, struct metrics_page *page);
	/* Returns 0, -ENOENT if there is no such page, or -ENOMEM. */
	int (*open_fabric)(struct metrics_server *server, struct metrics_source **source);
	char url[sizeof("http://[]:65535/metrics") + INET6_ADDRSTRLEN]; /* "" until it listens */

	struct timers *timers;
	struct evhttp *http;
	struct evconnlistener *listener;
	struct timer accept_timer;
	struct metrics_seat seats[METRICS_SEATS];
	unsigned int next_seat; /* the one that was taken longest ago */
};

/* With @port 0 the kernel chooses. Returns 0 or a negative errno; stop it either way. */
int metrics_server_start(struct metrics_server *server, struct loop *loop, const char *address,
			 uint16_t port);
void metrics_server_stop(struct metrics_server *server);
