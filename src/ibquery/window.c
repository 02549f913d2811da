#include "window.h"

#include <stdlib.h>

/* Past this many overdue requests, new ones wait. */
#define MAX_OVERDUE 2048
#define FIRST_CAPACITY 256

struct slot {
	struct list link;
	struct window *window;
	struct job job;
	struct timer patience; /* runs while it has its place */
	struct transaction transaction;
};

static void fill(struct window *window);

void window_init(struct window *window, struct query *query)
{
	*window = (struct window){ .prepare = window->prepare,
				   .finish = window->finish,
				   .query = query };
	list_init(&window->busy);
	list_init(&window->idle);
	query->port->transactions.window = UINT32_MAX;
}

void window_destroy(struct window *window)
{
	struct slot *slot;

	window->error = -ECANCELED;
	list_for_each_safe(slot, &window->busy, link)
		transaction_cancel(&slot->transaction);
	list_for_each_safe(slot, &window->idle, link)
		free(slot);
	free(window->jobs);
}

int window_add(struct window *window, struct job job)
{
	if (window->count == window->capacity) {
		size_t capacity = MAX(2 * window->capacity, FIRST_CAPACITY);
		struct job *jobs = reallocarray(window->jobs, capacity, sizeof(*jobs));

		if (!jobs)
			return -ENOMEM;
		window->jobs = jobs;
		window->capacity = capacity;
	}
	window->jobs[window->count++] = job;
	return 0;
}

static void move_slot(struct slot *slot, struct list *list)
{
	list_remove(&slot->link);
	list_append(list, &slot->link);
}

static void lose_patience(struct timer *timer)
{
	struct window *window = container_of(timer, struct slot, patience)->window;

	window->in_flight--;
	window->overdue++;
	fill(window);
}

static void finished(struct transaction *transaction, int error, const struct mad *response)
{
	struct slot *slot = container_of(transaction, struct slot, transaction);
	struct window *window = slot->window;

	if (timer_running(&slot->patience))
		window->in_flight--;
	else
		window->overdue--;
	timer_stop(&window->query->loop.timers, &slot->patience);
	move_slot(slot, &window->idle);

	if (!window->error)
		window->error = error == -ENODEV || error == -ECANCELED
					? error
					: window->finish(window, slot->job, response);
	fill(window);
}

static struct slot *idle_slot(struct window *window)
{
	if (list_empty(&window->idle)) {
		struct slot *slot = calloc(1, sizeof(*slot));

		if (!slot)
			return NULL;
		slot->window = window;
		list_append(&window->idle, &slot->link);
	}
	return list_first(&window->idle, struct slot, link);
}

static int start(struct window *window, struct job job)
{
	struct slot *slot = idle_slot(window);
	uint64_t patience;
	int err;

	if (!slot)
		return -ENOMEM;
	if (!window->prepare(window, job, &slot->transaction, &patience))
		return 0;
	slot->job = job;
	slot->transaction.done = finished;
	err = transaction_start(window->query->port, &slot->transaction);
	if (err)
		return err;
	move_slot(slot, &window->busy);
	timer_start(&window->query->loop.timers, &slot->patience, patience, lose_patience);
	window->in_flight++;
	return 0;
}

static void fill(struct window *window)
{
	uint64_t size = cli_number(window->query->line, &option_window);

	while (!window->error && window->next < window->count && window->in_flight < size &&
	       window->overdue < MAX_OVERDUE)
		window->error = start(window, window->jobs[window->next++]);

	window->done = window->error || list_empty(&window->busy);
	if (window->done)
		loop_stop(&window->query->loop);
}

int window_run(struct window *window)
{
	struct query *query = window->query;
	int err;

	fill(window);
	query->port->transactions.linger = true;
	err = query_wait(query, &window->done);
	query->port->transactions.linger = false;
	if (err || !window->error)
		return err;
	if (window->error == -ENOMEM)
		return error_no_memory(&query->error);
	return query_fail(query, EIO, "cannot send on %s: %s", query->link->name,
			  strerror(-window->error));
}
