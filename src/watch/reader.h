/* One node's turn: a request at a time, and each by LID. */
#pragma once

#include "watcher.h"

/* For each end port, and the last three for each port. */
enum reader_step {
	READ_IDENTITY,
	READ_MANAGER,
	READ_ABILITIES,
	READ_COUNTERS,
	READ_EXTENDED,
	READ_FEC,
	READ_DONE,
};

/* The record may be replaced between two requests, so it keeps no pointer into that. */
struct reader {
	struct list link;
	struct watcher *watcher;
	struct account *account;
	unsigned int port;
	enum reader_step step;
	uint16_t lid; /* at which the node has just answered with its GUID */
	bool skips_fec;
	struct counts counts;
	struct transaction transaction;
};

/* NULL if it is not in the record. */
const struct fabric_node *account_node(const struct watcher *watcher,
				       const struct account *account);

void reader_init(struct reader *reader, struct watcher *watcher, struct account *account);
/* These return false when the turn is over. @response is NULL after silence. */
bool reader_prepare(struct reader *reader);
bool reader_take(struct reader *reader, const struct mad *response);

void poller_note_bounce(struct watcher *watcher, uint64_t guid, uint8_t port, uint64_t times);
