/* The checks and the snapshots take seconds on a large fabric, so a child does them. */
#include <malloc.h>

#include "gsad/io/log.h"
#include "watcher.h"

/* After a run the child rests for as long again, so a flapping link costs half a CPU at most. */
#define LEAST_REST (50 * MILLISECOND)

static json_t *failure(const char *kind, const struct error *error)
{
	return json_of({ kind, json_text(error->text, sizeof(error->text)) });
}

/* A change is not accepted unless the old state is safe. Other saves are only tried again. */
static json_t *work(struct worker *worker)
{
	struct watcher *watcher = watcher_of(worker, review.worker);
	struct review *review = &watcher->review;
	bool accepting = review->accepted.node_count;
	struct error error;
	json_t *verdict;
	int err = 0;

	if (accepting && store_acceptance(watcher, &error))
		return failure("error", &error);
	if (accepting)
		watcher->baseline = review->accepted;
	if (review->sweep_ended)
		err = store_daily(watcher, &error);
	verdict = judge(watcher);
	if (review->saved != review->saving)
		err = store_records(watcher, &error) ?: err;
	return err && verdict ? json_merge(verdict, failure("unsaved", &error)) : verdict;
}

static void complain(struct review *review, const char *text)
{
	if (strcmp(review->trouble.text, text) != 0 && *text)
		log_warning("%s", text);
	error_format(&review->trouble, "%s", text);
}

static void release(struct list *waiters, const struct error *error)
{
	while (!list_empty(waiters)) {
		struct watch_waiter *waiter = list_first(waiters, struct watch_waiter, link);

		list_remove(&waiter->link);
		waiter->done(waiter, error);
	}
}

static void fail(struct review *review, const char *text)
{
	fabric_free(&review->accepted);
	complain(review, text);
	release(&review->served, &review->trouble);
}

static void accept_state(struct watcher *watcher)
{
	fabric_free(&watcher->baseline);
	watcher->baseline = watcher->review.accepted;
	watcher->review.accepted = (struct fabric){ 0 };
	baseline_extend(&watcher->baseline, &watcher->watch.fabric);
	watcher_tell(watcher, accepted);
}

static void take_verdict(struct watcher *watcher, json_t *verdict)
{
	struct review *review = &watcher->review;
	bool accepting = review->accepted.node_count;

	complain(review, json_string_at(verdict, "unsaved"));
	if (json_object_del(verdict, "unsaved"))
		review->saved = review->saving;
	if (accepting)
		accept_state(watcher);
	tracker_update(watcher, verdict, accepting);
	if (tracker_awaits_sweep(&watcher->tracker))
		sweep_within(watcher, SWEEP_SOON);
	release(&review->served, NULL);
}

/* Not while the child runs, since each page that is written is then copied. */
static void drop_tables(struct watcher *watcher)
{
	bool had_tables = watcher->watch.fabric.have & PARTS_OF_DETAIL;

	if (had_tables && !watcher->review.sweep_ended)
		fabric_drop_detail(&watcher->watch.fabric);
	/* Each change leaves a record's worth of holes. */
	if (watcher->review.saved != watcher->changes || had_tables)
		malloc_trim(0);
}

static void done(struct worker *worker, json_t *verdict)
{
	struct watcher *watcher = watcher_of(worker, review.worker);
	struct review *review = &watcher->review;
	uint64_t now = watcher_now(watcher);

	drop_tables(watcher);
	review->rest_until = now + MAX(now - review->began, LEAST_REST);
	if (json_object_get(verdict, "findings")) {
		take_verdict(watcher, verdict);
	} else {
		fail(review, verdict ? json_string_at(verdict, "error")
				     : "the fabric's checks did not finish; is memory short?");
		json_decref(verdict);
	}
	if (review->wanted)
		review_within(watcher, 0);
}

/* Errors that go on after they were accepted are a finding again. */
static int serve_waiters(struct watcher *watcher)
{
	struct review *review = &watcher->review;
	struct watch_waiter *waiter;
	bool accepts = false;

	list_for_each_safe(waiter, &review->waiting, link) {
		accepts |= waiter->accepts;
		list_remove(&waiter->link);
		list_append(&review->served, &waiter->link);
	}
	if (!accepts)
		return 0;
	ledger_forget_recent(&watcher->ledger);
	return fabric_copy(&review->accepted, &watcher->watch.fabric);
}

static void begin(struct timer *timer)
{
	struct watcher *watcher = watcher_of(timer, review.timer);
	struct review *review = &watcher->review;
	struct error error;
	int err;

	review->wanted = review->worker.child;
	if (review->wanted)
		return;
	/* The child would copy the pages that the last record has left free. */
	if (review->sweep_ended)
		malloc_trim(0);
	/* A change has come between the sweep and this, and has taken its tables. */
	if (review->sweep_ended && !(watcher->watch.fabric.have & PARTS_OF_DETAIL))
		sweep_within(watcher, SWEEP_SOON);
	review->began = watcher_now(watcher);
	review->saving = watcher->changes;
	err = serve_waiters(watcher) ?: worker_start(&review->worker, watcher->options.loop);
	review->sweep_ended = false;
	if (err) {
		error_format(&error, "cannot run the fabric's checks: %s", strerror(-err));
		fail(review, error.text);
	}
}

void review_within(struct watcher *watcher, uint64_t delay)
{
	struct review *review = &watcher->review;
	uint64_t now = watcher_now(watcher);

	if (watcher->watch.fabric.node_count)
		watcher_schedule(watcher, &review->timer,
				 MAX(now + delay, review->rest_until) - now, begin);
}

void review_sweep(struct watcher *watcher)
{
	watcher->review.sweep_ended = true;
	review_within(watcher, 0);
}

void review_fail(struct watcher *watcher, const struct error *error)
{
	complain(&watcher->review, error->text);
	if (!watcher->watch.fabric.node_count)
		release(&watcher->review.waiting, error);
}

void watch_wait(struct watch *watch, struct watch_waiter *waiter)
{
	struct watcher *watcher = watcher_of(watch, watch);

	list_append(&watcher->review.waiting, &waiter->link);
	review_within(watcher, 0);
}

bool watch_is_checking(const struct watch *watch)
{
	return watcher_of(watch, watch)->review.worker.child;
}

void review_init(struct watcher *watcher)
{
	watcher->review.worker = (struct worker){ .work = work, .done = done };
	list_init(&watcher->review.waiting);
	list_init(&watcher->review.served);
}

void review_stop(struct watcher *watcher)
{
	struct review *review = &watcher->review;
	struct error error;

	worker_cancel(&review->worker);
	timer_stop(watcher->options.timers, &review->timer);
	if (review->saved != watcher->changes && store_records(watcher, &error))
		log_warning("%s", error.text);
	fabric_free(&review->accepted);
}
