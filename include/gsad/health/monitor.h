/*
 * Feeds one port's health record: from its events, from the counters at both ends of its cable,
 * and by asking the SA whether a manager is still there. Only its owner's calls set it going.
 */
#pragma once

#include "gsad/health/probe.h"
#include "gsad/hw/link.h"
#include "gsad/sa_client/client.h"

/* The counter files that have failed in a row. Each try may cost a line in the kernel's log. */
struct counter_files {
	uint8_t failures[ERROR_COUNTERS];
};

/* It outlasts its device, since a device that has gone is a finding. */
struct monitor {
	/* The owner fills these in, and zeroes the rest. */
	struct timers *timers;
	void (*changed)(struct monitor *monitor); /* after an event, or an answer or its lack */
	void *owner;
	struct health health; /* its name and limits */

	/* For the owner. */
	struct list link;
	bool is_new, is_obsolete;

	/* Which port it is, or was. */
	uint64_t node_guid;
	uint8_t number;
	enum hw_role role;
	char description[NODE_DESCRIPTION_SIZE + 1];

	struct hw_link *hw;	 /* NULL on a soft subnet */
	struct node_port *local; /* NULL while stopped */
	struct port *port;	 /* NULL if it can ask the fabric nothing */
	struct port_listener listener;
	struct sa_client sa;
	struct sa_request manager_check;
	struct probe probe;
	struct transaction counter_query;
	bool agent_failed; /* so the counters come from sysfs */
	struct counter_files files;
	bool poll_again;
};

void monitor_start_hardware(struct monitor *monitor, struct hw_link *hw);
/* @port is the soft subnet's. */
void monitor_start_soft(struct monitor *monitor, struct port *port, struct node_port *local);
/* Keeps the record, and may be followed by another start. Does nothing to a stopped one. */
void monitor_stop(struct monitor *monitor);

void monitor_configure(struct monitor *monitor, const struct config_health *limits);

/* Reads both ends. If @thorough, it settles for no answer that was on its way already. */
void monitor_poll(struct monitor *monitor, bool thorough);

/* Returns false if the port can ask no SA. */
bool monitor_ask_manager(struct monitor *monitor);

/* Drops what was learnt, and learns anew. */
void monitor_forget(struct monitor *monitor);

/* Whether answers are still awaited. That ends within a few seconds. */
bool monitor_is_reading(const struct monitor *monitor);
bool monitor_awaits_manager(const struct monitor *monitor);
