/*
 * The watcher from within.
 *
 *	Reports, events --> survey.c --> watch.c: the record --> review.c --> judge.c, tracker.c
 *	     poller.c ------^   ^-- sweep.c
 */
#pragma once

#include <limits.h>

#include "gsad/discover/discover.h"
#include "gsad/io/json.h"
#include "gsad/io/worker.h"
#include "ledger.h"

/* Reads the counters. */
struct poller {
	struct pace pace;
	struct timer timer;
	struct list ready, busy; /* of readers, which wait for the budget or for an answer */
	struct list idle;
	uint32_t readers;     /* that are not idle */
	uint32_t next;	      /* the account whose turn comes */
	uint64_t began;	      /* the round */
	uint64_t done, total; /* of its weight */
	bool in_round, hurried;
	struct bounce *bounces;
	uint32_t bounce_count;
};

/* Reads again what is in doubt, on a copy of the record. The maps are sets, of GUIDs. */
struct survey {
	struct pace pace;
	struct timer timer;
	struct map suspects, suspect_lids;
	struct map doubts;  /* in no hurry, and there may be many */
	bool doubts_waited; /* for the last survey */
	struct timer recheck;
	uint64_t recheck_pause;

	struct fabric draft; /* empty between surveys */
	struct discovery *discovery;
	uint64_t began;
	bool of_sweep;
	struct map due, read, read_twice, blamed;
};

/* Discovers everything: slowly and with the tables, or quickly and without. */
struct sweep {
	struct pace pace;
	struct timer timer;
	struct fabric fabric;
	struct discovery *discovery;
	bool quick;
	bool ready;	    /* it waits for a survey to bring it up to date */
	struct map touched; /* the GUIDs that surveys have read meanwhile */
	bool rerouted;	    /* meanwhile, so that its tables do not fit together */
};

/* Has a child run the checks, and save the snapshots. */
struct review {
	struct timer timer;
	struct worker worker;
	struct list waiting, served; /* of waiters: for the next run, and for this one */
	bool wanted;
	uint64_t began, rest_until;
	struct fabric accepted; /* the baseline to be */
	bool sweep_ended;
	uint64_t saved, saving; /* as the watcher's `changes` */
	struct error trouble;	/* the last that was logged */
};

/* Which findings are open, and since when. */
struct tracker {
	json_t *open;	  /* by key */
	json_t *accepted; /* likewise */
	json_t *swept;	  /* the last verdict on the tables */
};

struct watcher {
	struct watch watch;
	struct watch_options options;
	struct port *port; /* NULL while detached */
	struct node_port *local;
	struct port_listener listener;
	uint64_t changes; /* of the record, so far */
	struct fabric baseline;
	struct fabric last; /* from before a restart, until there is a record */
	struct ledger ledger;
	struct poller poller;
	struct survey survey;
	struct sweep sweep;
	struct review review;
	struct tracker tracker;
};

#define watcher_of(pointer, member) container_of(pointer, struct watcher, member)

#define watcher_tell(watcher, hook, ...)                                    \
	do {                                                                \
		struct watch_listener *listener_;                           \
		list_for_each(listener_, &(watcher)->watch.listeners, link) \
			if (listener_->hook)                                \
				listener_->hook(listener_, ##__VA_ARGS__);  \
	} while (0)

/* Any of three answers will do, so a slow switch has 300 ms. */
#define WATCH_POLICY ((struct transaction_policy){ .attempts = 3, .timeout = 100 * MILLISECOND })

static inline uint64_t watcher_now(const struct watcher *watcher)
{
	return timers_now(watcher->options.timers);
}

static inline uint64_t watcher_date(const struct watcher *watcher)
{
	return watcher->options.wall_clock(watcher->options.timers);
}

/* What is lost for want of memory, the next sweep finds. */
static inline void set_add(struct map *set, uint64_t key)
{
	map_put(set, key, set);
}

static inline bool set_has(const struct map *set, uint64_t key)
{
	return map_get(set, key);
}

/* Starts @timer, unless it is due sooner already. */
void watcher_schedule(struct watcher *watcher, struct timer *timer, uint64_t delay,
		      void (*fire)(struct timer *timer));
struct discovery_request watcher_request(struct watcher *watcher, struct pace *pace,
					 void (*done)(void *context, int error));
/* Makes @fabric the record if it differs or has tables, which stay until the next review. */
void watcher_adopt(struct watcher *watcher, struct fabric *fabric);

/* Both are tidy. */
bool records_equal(const struct fabric *a, const struct fabric *b);
/* Whether the manager has had to route anything anew. */
bool records_rerouted(const struct fabric *before, const struct fabric *after);
/* Whether @port will change with no Report: it is not Active yet, or the manager has to come. */
bool port_is_unsettled(const struct fabric *fabric, const struct fabric_port *port);

/* Adds the nodes and links that are new. Returns 0 or -ENOMEM. */
int baseline_extend(struct fabric *baseline, const struct fabric *fabric);

void poller_start(struct watcher *watcher);
void poller_stop(struct watcher *watcher);
/* After a survey, which has shown whether the links that counted a loss are down. */
void poller_tell_bounces(struct watcher *watcher);

void survey_suspect(struct watcher *watcher, struct map *set, uint64_t key);
void survey_doubt(struct watcher *watcher, uint64_t guid);
/* Begins one soon, if there is reason to. */
void survey_wake(struct watcher *watcher);
void survey_stop(struct watcher *watcher);
/* Adds to survey.due the nodes that what was read so far points at. */
void survey_follow_up(struct survey *survey, const struct fabric *record);

/* The pause after a change of routes, and while only a sweep can close some finding. */
#define SWEEP_SOON (60 * SECOND)

void sweep_set_pace(struct watcher *watcher);
void sweep_quickly(struct watcher *watcher);
void sweep_end(struct watcher *watcher, bool adopted);
void sweep_stop(struct watcher *watcher);
/* Unless one is under way. */
void sweep_within(struct watcher *watcher, uint64_t delay);

void review_init(struct watcher *watcher);
void review_within(struct watcher *watcher, uint64_t delay);
/* A full sweep has ended. */
void review_sweep(struct watcher *watcher);
/* Discovery has failed. Those who wait for the first are told. */
void review_fail(struct watcher *watcher, const struct error *error);
void review_stop(struct watcher *watcher);

/* For the child. Gives check's report, with "swept" for what only the tables show; or NULL. */
json_t *judge(struct watcher *watcher);

/* A new array, of the @items that equal none of the @others. */
json_t *json_without(const json_t *items, const json_t *others);

void tracker_load(struct watcher *watcher);
/* Takes what judge() gave, and makes watch.report of it. */
void tracker_update(struct watcher *watcher, json_t *verdict, bool accept);
/* Whether an error is open that only a sweep can close. */
bool tracker_awaits_sweep(const struct tracker *tracker);
void tracker_free(struct tracker *tracker);

/* Gives NULL without a directory. */
char *store_path(const struct watcher *watcher, const char *name, char path[static PATH_MAX]);
void store_load(struct watcher *watcher);
/* These do nothing without a directory. */
int store_records(struct watcher *watcher, struct error *error);
int store_daily(struct watcher *watcher, struct error *error);
int store_acceptance(struct watcher *watcher, struct error *error);
