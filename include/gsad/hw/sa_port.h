/* What a node does as a client of the SA on one InfiniBand port: the path cache, and Reports. */
#pragma once

#include "gsad/config/config.h"
#include "gsad/hw/path_service.h"
#include "gsad/sa_client/subscription.h"

struct report_listener {
	void (*hear)(struct report_listener *listener, const uint8_t *notice);
	/* Reports come from now on, at first or from a new manager. */
	void (*subscribed)(struct report_listener *listener);
};

struct sa_port {
	struct sa_client client;
	struct path_port paths;
	struct sa_subscription subscription;

	struct report_listener *listener;
	bool logs_reports;
	int report_refusal;
	uint8_t last_notice[NOTICE_SIZE];
	uint64_t last_notice_time;
};

/* Starts a zeroed one, or takes up new settings. @link has a port. */
void sa_port_configure(struct sa_port *sa, struct path_service *service, const struct hw_link *link,
		       const struct config_port *config);

/* Subscribes to all Reports, for @listener. */
void sa_port_listen(struct sa_port *sa, struct report_listener *listener);

/* Starts to withdraw the subscription. */
void sa_port_unsubscribe(struct sa_port *sa);

/* Sends the withdrawal once, if that is still to do. Does nothing to a zeroed one. */
void sa_port_close(struct sa_port *sa);

/* NULL if Reports are coming. */
const char *sa_port_why_no_reports(const struct sa_port *sa);
