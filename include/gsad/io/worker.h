/* Long work in a child, on the memory as it was at the start. A zeroed worker is idle. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "gsad/io/loop.h"

struct worker {
	/*
	 * In the child, which ends with it: it need free nothing, and has none of our descriptors.
	 */
	json_t *(*work)(struct worker *worker);
	/* Takes @result, which is NULL if the work gave none or the child died. */
	void (*done)(struct worker *worker, json_t *result);

	pid_t child;
	struct event *event;
	struct evbuffer *output;
};

/* Returns 0 or a negative errno. The child never outlives the parent. */
int worker_start(struct worker *worker, struct loop *loop);

/* Without a callback. Does nothing to an idle one. */
void worker_cancel(struct worker *worker);
