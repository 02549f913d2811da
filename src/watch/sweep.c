/* Discovers the whole fabric, beside the surveys, and hands the result to the next one. */
#include "watcher.h"

/* The counters are the poller's, and questions to the SA would escape the budget. */
#define PARTS_OF_SWEEP (PARTS_ALL & ~(PART_COUNTERS | PART_MEMBERS | PART_PATHS))
#define RETRY_PAUSE (5 * SECOND)

static void done(void *context, int error)
{
	struct watcher *watcher = context;
	struct sweep *sweep = &watcher->sweep;
	struct error why;

	discovery_stop(sweep->discovery);
	sweep->discovery = NULL;
	if (error) {
		error_format(&why, "%s: cannot discover the fabric: %s%s", watcher->port->name,
			     strerror(-error),
			     error == -ETIMEDOUT
				     ? "; if the subnet has an M_Key, set MKey in [fabric]"
				     : "");
		review_fail(watcher, &why);
		sweep_end(watcher, false);
		return;
	}
	sweep->ready = true;
	survey_wake(watcher);
}

static void start(struct watcher *watcher, bool quick)
{
	struct sweep *sweep = &watcher->sweep;
	struct discovery_request request = watcher_request(watcher, &sweep->pace, done);

	sweep_stop(watcher);
	sweep->quick = quick;
	sweep->rerouted = false;
	sweep_set_pace(watcher);
	if (!quick) {
		request.parts = PARTS_OF_SWEEP;
		request.smp_window = GENTLE_SMP_WINDOW;
	}
	sweep->discovery = discovery_start(&sweep->fabric, &request);
	if (!sweep->discovery)
		sweep_end(watcher, false);
}

void sweep_set_pace(struct watcher *watcher)
{
	pace_set(&watcher->sweep.pace,
		 watcher->watch.config->budget / (watcher->sweep.quick ? 2 : 8));
}

void sweep_quickly(struct watcher *watcher)
{
	start(watcher, true);
}

static void retry(struct timer *timer)
{
	sweep_quickly(watcher_of(timer, sweep.timer));
}

static void sweep_slowly(struct timer *timer)
{
	start(watcher_of(timer, sweep.timer), false);
}

void sweep_within(struct watcher *watcher, uint64_t delay)
{
	const struct sweep *sweep = &watcher->sweep;
	const struct survey *survey = &watcher->survey;

	if (watcher->port && !sweep->discovery && !sweep->ready && !survey->of_sweep)
		watcher_schedule(watcher, &watcher->sweep.timer,
				 MIN(delay, watcher->watch.config->sweep_interval), sweep_slowly);
}

void sweep_end(struct watcher *watcher, bool adopted)
{
	struct watch_stats *stats = &watcher->watch.stats;
	const struct sweep *sweep = &watcher->sweep;

	sweep_stop(watcher);
	if (!adopted) {
		watcher_schedule(watcher, &watcher->sweep.timer, RETRY_PAUSE, retry);
		return;
	}
	if (sweep->quick) {
		sweep_within(watcher, stats->sweeps ? SWEEP_SOON : 0);
		return;
	}
	stats->sweeps++;
	stats->swept_at = watcher_date(watcher);
	if (sweep->rerouted)
		fabric_drop_detail(&watcher->watch.fabric);
	review_sweep(watcher);
	sweep_within(watcher, sweep->rerouted ? SWEEP_SOON : TIME_NEVER);
}

void sweep_stop(struct watcher *watcher)
{
	struct sweep *sweep = &watcher->sweep;

	if (sweep->discovery)
		discovery_stop(sweep->discovery);
	sweep->discovery = NULL;
	sweep->ready = watcher->survey.of_sweep = false;
	fabric_free(&sweep->fabric);
	map_clear(&sweep->touched);
	timer_stop(watcher->options.timers, &sweep->timer);
}
