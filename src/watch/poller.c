/*
 * Gives each node its turn in the interval, and a reader of its own, so that a dead one delays no
 * other. reader.c has what a reader asks.
 */
#include <stdlib.h>

#include "gsad/util/array.h"
#include "reader.h"

/* Only dead nodes make it so many. */
#define MAX_READERS 4096
/* Turns are taken a few at a time, since waking for each answer would cost more than reading it. */
#define LONGEST_TICK (250 * MILLISECOND)
#define MIN_TICKS 64

struct bounce {
	uint64_t guid;
	uint8_t port;
	uint64_t times;
};

static void run(struct watcher *watcher);

static void tick(struct timer *timer)
{
	run(watcher_of(timer, poller.timer));
}

static void move_reader(struct reader *reader, struct list *list)
{
	list_remove(&reader->link);
	list_append(list, &reader->link);
}

static void retire(struct reader *reader)
{
	reader->account->busy = false;
	reader->watcher->poller.readers--;
	move_reader(reader, &reader->watcher->poller.idle);
}

static void answered(struct transaction *transaction, int error, const struct mad *response)
{
	struct reader *reader = container_of(transaction, struct reader, transaction);
	struct watcher *watcher = reader->watcher;

	if (error == -ECANCELED || error == -ENODEV) {
		retire(reader);
		return;
	}
	if (reader_take(reader, response))
		move_reader(reader, &watcher->poller.ready);
	else
		retire(reader);
	run(watcher);
}

static void send_next(struct reader *reader)
{
	struct watcher *watcher = reader->watcher;

	if (reader_prepare(reader)) {
		reader->transaction.done = answered;
		move_reader(reader, &watcher->poller.busy);
		if (!transaction_start(watcher->port, &reader->transaction))
			return;
	}
	retire(reader);
}

/* About the number of MADs that it takes. */
static uint64_t weight_of(const struct watcher *watcher, const struct account *account)
{
	return account_node(watcher, account) ? 2U * account->port_count + 1 : 0;
}

static struct reader *take_reader(struct poller *poller)
{
	struct reader *reader;

	if (list_empty(&poller->idle))
		return malloc(sizeof(*reader));
	reader = list_first(&poller->idle, struct reader, link);
	list_remove(&reader->link);
	return reader;
}

static void take_turn(struct watcher *watcher, struct account *account)
{
	struct poller *poller = &watcher->poller;
	uint64_t weight = weight_of(watcher, account);
	struct reader *reader;

	poller->done += weight;
	if (!weight || account->busy || port_state(watcher->local) != PORT_ACTIVE)
		return;
	reader = take_reader(poller);
	if (!reader)
		return;
	reader_init(reader, watcher, account);
	account->busy = true;
	poller->readers++;
	list_append(&poller->ready, &reader->link);
}

static void end_round(struct watcher *watcher)
{
	struct watch_stats *stats = &watcher->watch.stats;

	watcher->poller.in_round = false;
	if (port_state(watcher->local) == PORT_ACTIVE) {
		stats->rounds++;
		stats->round_time = watcher_now(watcher) - watcher->poller.began;
		stats->round_at = watcher_date(watcher);
		watcher_tell(watcher, round);
	}
	review_within(watcher, 0);
}

static void begin_round(struct watcher *watcher, bool hurried)
{
	struct poller *poller = &watcher->poller;

	poller->began = watcher_now(watcher);
	poller->in_round = true;
	poller->hurried = hurried;
	poller->next = 0;
	poller->done = 0;
	poller->total = 1;
	for (uint32_t i = 0; i < watcher->ledger.count; i++)
		poller->total += weight_of(watcher, watcher->ledger.accounts[i]);
}

/* Takes the next turn, or begins the next round, and gives 0; or else the time until then. */
static uint64_t advance(struct watcher *watcher, uint64_t now)
{
	uint64_t interval = watcher->watch.config->interval;
	struct poller *poller = &watcher->poller;
	bool all_begun = !poller->in_round || poller->next == watcher->ledger.count;
	double part = all_begun ? 1 : MIN((double)poller->done / (double)poller->total, 1);
	uint64_t due = poller->began + (uint64_t)(part * (double)interval);
	uint64_t tick_time = MIN(LONGEST_TICK, interval / MIN_TICKS);

	if (poller->hurried && (!all_begun || !poller->readers))
		due = now;
	if (poller->in_round && all_begun && (!poller->readers || now >= due))
		end_round(watcher);
	if (now < due)
		return all_begun ? due - now : MAX(due - now, tick_time);
	if (poller->readers >= MAX_READERS)
		return tick_time;
	if (all_begun)
		begin_round(watcher, false);
	else
		take_turn(watcher, watcher->ledger.accounts[poller->next++]);
	return 0;
}

static void run(struct watcher *watcher)
{
	struct poller *poller = &watcher->poller;
	uint64_t now = watcher_now(watcher), delay = 0;

	while (!delay) {
		if (list_empty(&poller->ready))
			delay = advance(watcher, now);
		else if (!(delay = pace_delay(&poller->pace, now)))
			send_next(list_first(&poller->ready, struct reader, link));
	}
	watcher_schedule(watcher, &poller->timer, delay, tick);
}

void poller_start(struct watcher *watcher)
{
	/* A port's errors count from its first reading, so only the budget may delay that. */
	if (!timer_running(&watcher->poller.timer))
		begin_round(watcher, true);
	watcher_schedule(watcher, &watcher->poller.timer, 0, tick);
}

void poller_stop(struct watcher *watcher)
{
	struct poller *poller = &watcher->poller;
	struct reader *reader;

	list_for_each_safe(reader, &poller->busy, link)
		transaction_cancel(&reader->transaction);
	list_for_each_safe(reader, &poller->ready, link)
		retire(reader);
	list_for_each_safe(reader, &poller->idle, link)
		free(reader);
	list_init(&poller->idle);
	timer_stop(watcher->options.timers, &poller->timer);
	free(poller->bounces);
	poller->bounces = NULL;
	poller->bounce_count = 0;
}

void poller_note_bounce(struct watcher *watcher, uint64_t guid, uint8_t port, uint64_t times)
{
	struct bounce *bounce = array_append(watcher->poller.bounces, watcher->poller.bounce_count);

	if (bounce)
		*bounce = (struct bounce){ guid, port, times };
}

/* Whether the survey has found the port's link as it was. */
static bool is_unexplained(const struct watcher *watcher, const struct fabric_port *port)
{
	const struct watch_port *counted = watch_port(&watcher->watch, port);

	return port->peer_port && counted && !counted->seen_down;
}

void poller_tell_bounces(struct watcher *watcher)
{
	struct poller *poller = &watcher->poller;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < poller->bounce_count; i++) {
		const struct bounce bounce = poller->bounces[i];
		const struct fabric_node *node =
			fabric_node_by_guid(&watcher->watch.fabric, bounce.guid);

		if (set_has(&watcher->survey.suspects, bounce.guid))
			poller->bounces[kept++] = bounce;
		else if (node && bounce.port <= node->port_count &&
			 is_unexplained(watcher, &node->ports[bounce.port]))
			watcher_tell(watcher, bounced, &node->ports[bounce.port], bounce.times);
	}
	poller->bounce_count = kept;
}
