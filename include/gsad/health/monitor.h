/*
 * Feeds one port's health record: from its events, from its error counters, and by asking the SA
 * whether a manager is still there. Only the owner's calls to monitor_poll() set it going.
 */
#pragma once

#include "gsad/health/health.h"
#include "gsad/hw/link.h"
#include "gsad/sa_client/client.h"

/* So that a large fabric's nodes do not load its SA, they ask it in one of this many polls. */
#define POLLS_PER_MANAGER_CHECK 6

struct monitor {
	/* The owner fills these in, and zeroes the rest. */
	struct timers *timers;
	void (*changed)(struct monitor *monitor); /* after an event, or an answer or its lack */
	struct health health;			  /* its limits */

	struct hw_link *link;	 /* NULL on a soft subnet */
	struct node_port *local; /* NULL while stopped */
	struct port *port;	 /* NULL if no SA can be asked from it */
	struct port_listener listener;
	struct sa_client sa;
	struct sa_request manager_check;
	unsigned int polls_to_manager_check;
	struct transaction counter_query;
};

void monitor_start_hardware(struct monitor *monitor, struct hw_link *link);
/* @port is the soft subnet's. */
void monitor_start_soft(struct monitor *monitor, struct port *port, struct node_port *local);
/* Keeps the record, and may be followed by another start. Does nothing to a stopped one. */
void monitor_stop(struct monitor *monitor);

/* Reads the port. If @thorough, asks the SA whether or not it is this poll's turn. */
void monitor_poll(struct monitor *monitor, bool thorough);

/* Whether a poll still waits for an answer. That ends within a few seconds. */
bool monitor_is_busy(const struct monitor *monitor);
