/* The echo service of hardware ports: on gsad's own CM, or on the kernel's through librdmacm. */
#pragma once

#include "gsad/cm/echo.h"
#include "gsad/config/config.h"
#include "gsad/hw/link.h"
#include "gsad/hw/queue_pair.h"

/* A link's CM class, and the service on it. */
struct raw_echo {
	struct hw_link *link;
	struct cm cm;
	struct echo echo;
	struct queue_pair_device device;
};

/* Takes the class of link->port. Returns 0, or the port's reason for refusing. */
int raw_echo_claim(struct raw_echo *raw, struct hw_link *link, uint32_t max_connections);
/* While the link has no verbs device, only private data is echoed. */
void raw_echo_listen(struct raw_echo *raw, uint16_t tcp_port);
/* Does nothing to a zeroed or stopped one. */
void raw_echo_stop(struct raw_echo *raw);

/* librdmacm listens on all devices at once, so the links share this. */
struct rdmacm_echo {
	struct loop *loop;
	uint16_t tcp_port;
	uint32_t max_connections; /* of each link */
	struct list offers;
	struct list contexts; /* those that librdmacm has opened, which outlast the offers */

	/* While there is an offer. */
	struct rdma_event_channel *channel;
	struct event *readable;
	struct rdma_cm_id *ipv4, *ipv6;
};

/* The service on one link. */
struct rdmacm_offer {
	struct hw_link *link;
	struct rdmacm_echo *echo; /* NULL unless it is offered */
	struct list node;
	struct queue_pair_device
		device; /* open only while sessions keep librdmacm's context alive */
	struct list sessions;
	struct tally sessions_by_peer;
	uint64_t accepted;
};

void rdmacm_echo_init(struct rdmacm_echo *echo, struct loop *loop, uint16_t tcp_port,
		      uint32_t max_connections);
/* Withdraw the offers first. */
void rdmacm_echo_destroy(struct rdmacm_echo *echo);
/* After device events: lets go of each device that is being removed, offered or not. */
void rdmacm_echo_check(struct rdmacm_echo *echo);

int rdmacm_offer(struct rdmacm_echo *echo, struct rdmacm_offer *offer, struct hw_link *link,
		 struct error *error);
/* Ends its connections. Does nothing to one that is not offered. */
void rdmacm_withdraw(struct rdmacm_offer *offer);

/* The service on one link, by whichever of the two ways is open. It starts zeroed. */
struct echo_port {
	struct hw_link *link;
	struct config_cm config;
	struct raw_echo raw;
	struct rdmacm_offer offer;
	bool offer_due;		/* for the owner */
	const char *unclaimed;	/* why gsad does not hold the class, or NULL */
	struct error unoffered; /* why there is no service */
};

/* Takes the CM class, if the settings say so. */
void echo_port_start(struct echo_port *served, struct hw_link *link,
		     const struct config_cm *config);
/* Only after all ports have started: librdmacm loads ib_cm, which takes whatever is free. */
void echo_port_offer(struct echo_port *served, struct rdmacm_echo *rdmacm);
void echo_port_stop(struct echo_port *served);

bool echo_port_is_offered(const struct echo_port *served);
/* How it is served, or why it is not. */
const char *echo_port_describe_class(const struct echo_port *served);
const char *echo_port_describe_service(const struct echo_port *served);

/* A non-blocking channel. If there can be none, @error says what to do. */
int rdmacm_channel_open(struct rdma_event_channel **channel, struct error *error);
