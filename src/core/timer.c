/* A pairing heap, which needs no memory but the timers' own. */
#include "gsad/core/timer.h"

#include <stddef.h>

static bool earlier(const struct timer *a, const struct timer *b)
{
	return a->due != b->due ? a->due < b->due : a->order < b->order;
}

/* Joins two heaps. The root's own sibling and previous mean nothing. */
static struct timer *meld(struct timer *a, struct timer *b)
{
	struct timer *root, *child;

	if (!a || !b)
		return a ? a : b;
	root = earlier(a, b) ? a : b;
	child = root == a ? b : a;
	child->previous = root;
	child->sibling = root->child;
	if (root->child)
		root->child->previous = child;
	root->child = child;
	return root;
}

/* In pairs from the left, then all from the right: that keeps the heap shallow. */
static struct timer *meld_siblings(struct timer *next)
{
	struct timer *pairs = NULL, *root = NULL;

	while (next) {
		struct timer *a = next, *b = a->sibling;

		next = b ? b->sibling : NULL;
		a = meld(a, b);
		a->sibling = pairs;
		pairs = a;
	}
	for (; pairs; pairs = next) {
		next = pairs->sibling;
		root = meld(root, pairs);
	}
	return root;
}

void timer_stop(struct timers *timers, struct timer *timer)
{
	if (!timer_running(timer))
		return;

	if (timer == timers->first) {
		timers->first = NULL;
	} else {
		if (timer->previous->child == timer)
			timer->previous->child = timer->sibling;
		else
			timer->previous->sibling = timer->sibling;
		if (timer->sibling)
			timer->sibling->previous = timer->previous;
	}
	timers->first = meld(timers->first, meld_siblings(timer->child));
	timer->order = 0;
}

void timer_start(struct timers *timers, struct timer *timer, uint64_t delay,
		 void (*fire)(struct timer *timer))
{
	timer_stop(timers, timer);
	*timer = (struct timer){
		.fire = fire,
		.due = timers_now(timers) + delay,
		.order = ++timers->started,
	};
	timers->first = meld(timers->first, timer);
}

void timers_run(struct timers *timers)
{
	uint64_t last = timers->started;
	uint64_t now = timers->first ? timers_now(timers) : 0;
	struct timer *timer;

	while ((timer = timers->first) && timer->due <= now && timer->order <= last) {
		timer_stop(timers, timer);
		timer->fire(timer);
	}
}
