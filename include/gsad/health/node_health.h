/*
 * The health of all of a node's ports: it polls them, logs what changes, and keeps what it has
 * learnt in a state file.
 */
#pragma once

#include <limits.h>

#include "gsad/health/monitor.h"
#include "gsad/io/json.h"
#include "gsad/io/metrics_page.h"

/* So that a large fabric does not load its SA, a node asks it once in this many polls. */
#define POLLS_PER_MANAGER_CHECK 6

struct node_health {
	/* The owner fills these in, and zeroes the rest. */
	struct core *core;
	const struct config *config;
	bool is_soft;		   /* it watches a soft subnet's default node */
	bool logs;		   /* each finding when it comes */
	char state_path[PATH_MAX]; /* "" to keep nothing */

	struct list monitors;
	struct list waiters;
	struct findings logged;
	struct timer poll_timer, manager_timer, review_timer, save_timer;
	size_t manager_turn;
	bool unsaved;
	bool cannot_save; /* and has said so */
	uint64_t saved_at;
};

/* Embedded in whoever waits for fresh readings. */
struct health_waiter {
	void (*ready)(struct health_waiter *waiter); /* called once; it may be freed here */
	bool asks_manager;

	struct list link;
	struct timer deadline;
};

/* Reads the state file. The ports in it count as gone until they are added. */
void node_health_start(struct node_health *node);
/* Writes the state file. No waiter may be left. */
void node_health_stop(struct node_health *node);

/* These return NULL when out of memory. End a monitor with monitor_stop(). */
struct monitor *node_health_add(struct node_health *node, struct hw_link *hw,
				const struct config_health *limits);
struct monitor *node_health_add_soft(struct node_health *node, struct port *port,
				     struct node_port *local, const struct config_health *limits);

/* Once all ports are added: drops those that have gone, if replaced or no longer selected. */
void node_health_tidy(struct node_health *node);

/* The same, and keeps the polls going. Also for after each change of the settings. */
void node_health_update(struct node_health *node);

/* Reads all ports, and calls back when they have answered or @patience has passed. */
void node_health_refresh(struct node_health *node, struct health_waiter *waiter, uint64_t patience);
void node_health_cancel(struct node_health *node, struct health_waiter *waiter);

/* Of the port or device called @name, or of all if that is "". Returns 0 or -ENOENT. */
int node_health_forget(struct node_health *node, const char *name, struct error *error);

/* The lowest of its adapters' GUIDs, which stands for the machine. */
uint64_t node_health_host(const struct node_health *node);

/* Adds the findings, local errors first. Returns how many those are. */
size_t node_health_judge(const struct node_health *node, struct findings *findings);

/* As `gsactl health --json` prints it. If @local, only local errors make it unhealthy. */
json_t *node_health_json(const struct node_health *node, bool local);
void node_health_metrics(const struct node_health *node, struct metrics_page *page);

#define for_each_judged(monitor, node)                  \
	list_for_each(monitor, &(node)->monitors, link) \
		if ((monitor)->role == HW_ROLE_FABRIC)
