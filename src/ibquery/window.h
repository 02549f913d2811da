/*
 * A queue of requests, of which only a few are in flight. One that is overdue gives up its place
 * while it waits on, so that dead nodes cost their timeouts side by side.
 */
#pragma once

#include "query.h"

struct found_port;

struct job {
	struct found_port *port;
	const struct step *step;
};

struct window {
	/*
	 * Fills in the request, and *@patience: for how long it keeps its place. Returns false if
	 * the job is not needed any more.
	 */
	bool (*prepare)(struct window *window, struct job job, struct transaction *request,
			uint64_t *patience);
	/* @response is NULL after silence. Returns 0, or an errno that ends the run. */
	int (*finish)(struct window *window, struct job job, const struct mad *response);

	struct query *query;
	struct job *jobs; /* those from `next` on are waiting */
	size_t next, count, capacity;
	struct list busy, idle; /* of slots */
	uint32_t in_flight;
	uint32_t overdue;
	int error;
	bool done;
};

/* Keeps the callbacks. */
void window_init(struct window *window, struct query *query);
void window_destroy(struct window *window);

/* Returns 0 or -ENOMEM. */
int window_add(struct window *window, struct job job);

/* Until no job is left, counting those that finish() adds. */
int window_run(struct window *window);
