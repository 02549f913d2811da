/* The event loop: libevent for descriptors and signals, and core timers on the monotonic clock. */
#pragma once

#include <event2/event.h>

#include "gsad/core/timer.h"
#include "gsad/util/error.h"

struct loop {
	struct event_base *base;
	struct timers timers;
	struct event *wakeup;
	uint64_t wakeup_due;
	bool stopped;
};

int loop_init(struct loop *loop, struct error *error);
void loop_destroy(struct loop *loop);

/* Runs until loop_stop(), and may be called again after that. Returns 0 or -EIO. */
int loop_run(struct loop *loop);
void loop_stop(struct loop *loop);

/* Takes over @fd, and calls @readable whenever it is. On failure closes it, and returns NULL. */
struct event *loop_add_reader(struct loop *loop, int fd, event_callback_fn readable, void *context);

/* Frees the event and closes its descriptor. Takes NULL. */
void loop_remove_reader(struct event *event);
