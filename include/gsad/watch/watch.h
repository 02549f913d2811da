/*
 * Keeps one record of a fabric up to date, with each port's counters. It only ever sends Gets.
 *
 * The record is never changed in place: a survey works on a copy, which then takes its place. So
 * it is whole whenever the loop runs, and pointers into it last until `generation` changes.
 */
#pragma once

#include <jansson.h>

#include "gsad/config/config.h"
#include "gsad/core/pace.h"
#include "gsad/core/port.h"
#include "gsad/fabric/fabric.h"
#include "gsad/formats/name_map.h"
#include "gsad/io/loop.h"

/*
 * What has been counted on one port.
 * The file of counters is an array of these, so none is a bool.
 */
struct watch_port {
	uint64_t guid; /* the node's */
	uint8_t number;
	uint8_t port_count;
	uint8_t seen_down;     /* since its last reading */
	uint8_t loss_accepted; /* that loss, which the next reading will count */
	uint8_t has_window;    /* of recent errors, in the ledger's second file */
	uint64_t read_at;      /* in ns since 1970 */
	struct counts totals;  /* never fall; `saturated` is of the port's own counters */
	struct watch_rates {   /* a second, between the last two readings */
		float xmit_bytes, rcv_bytes, xmit_wait, xmit_discards;
	} rates;
	uint64_t last[MAIN_COUNTERS]; /* as the port gave them */
};

/* Embedded in whoever follows the watcher, and appended to watch->listeners. All are optional. */
struct watch_listener {
	struct list link;
	/*
	 * Something differs, if only a LID. All that one survey found comes in one call, as when a
	 * switch has gone. After a restart, the first @before is the last record that was saved,
	 * and @away is true. The very first record is no change. Both are indexed.
	 */
	void (*changed)(struct watch_listener *listener, const struct fabric *before,
			const struct fabric *after, bool away);
	/* The link at @port, of watch->fabric, has gone down @times and is up again, unseen. */
	void (*bounced)(struct watch_listener *listener, const struct fabric_port *port,
			uint64_t times);
	/* The present state has been taken as right. Its findings are closed next. */
	void (*accepted)(struct watch_listener *listener);
	/* @finding is an item of the report's "findings". Not repeated after a restart. */
	void (*finding)(struct watch_listener *listener, const json_t *finding, bool opened);
	/* Every port has had its turn. */
	void (*round)(struct watch_listener *listener);
};

struct watch_stats {
	uint64_t rounds;       /* of counters */
	uint64_t round_time;   /* that the last one took */
	uint64_t round_at;     /* its end, in ns since 1970; 0 before the first */
	uint64_t failed_reads; /* nodes that a round had to give up */
	uint64_t rereads;      /* nodes that were discovered again */
	uint64_t sweeps;
	uint64_t swept_at; /* as round_at */
};

struct watch {
	/*
	 * Only nodes that answer, as a fresh discovery has them, and no counters.
	 * Empty at first.
	 */
	struct fabric fabric;
	uint64_t generation;
	/* The nodes that are expected. New ones join it after changed() has told of them. */
	const struct fabric *baseline;
	/* As findings_json() makes it, with "since" in each finding. NULL before the first. */
	json_t *report;
	struct watch_stats stats;
	struct pace budget; /* its `sent` has repeats too, and the answers to Reports */
	const struct config_fabric *config;
	const char *directory; /* for state that outlasts gsad; NULL if there is none */
	struct list listeners;
};

/* NULL until @port, which is of watch->fabric, has been read. Valid until the loop runs again. */
const struct watch_port *watch_port(const struct watch *watch, const struct fabric_port *port);

/* What these point to outlasts the watcher. */
struct watch_options {
	const struct config_fabric *config;
	const char *directory; /* exists; or NULL */
	const struct name_map *names;
	struct timers *timers;
	struct loop *loop; /* for the child that runs the checks */
	uint64_t (*wall_clock)(const struct timers *timers);
};

/* Takes up the state in the directory, and sets aside what is damaged. */
int watch_create(struct watch **created, const struct watch_options *options, struct error *error);
/* Takes NULL. */
void watch_destroy(struct watch *watch);

/* Starts to watch from @local. After watch_detach() the record stays as it is. */
void watch_attach(struct watch *watch, struct port *port, struct node_port *local);
void watch_detach(struct watch *watch);

/* After a change of its settings. */
void watch_configure(struct watch *watch);

/* Something may have changed: at the node with this GUID or port GUID, or as a Report says. */
void watch_suspect(struct watch *watch, uint64_t guid);
void watch_hear(struct watch *watch, const uint8_t *notice);
/* Reports may have been missed until now. */
void watch_catch_up(struct watch *watch);

/* Embedded in whoever waits for a report. To give up, remove the link. */
struct watch_waiter {
	struct list link;
	bool accepts; /* first take the present state as right */
	/* Once, and never from inside watch_wait(). @error is NULL if there is a new report. */
	void (*done)(struct watch_waiter *waiter, const struct error *error);
};

void watch_wait(struct watch *watch, struct watch_waiter *waiter);

/* Whether the child is running. */
bool watch_is_checking(const struct watch *watch);
