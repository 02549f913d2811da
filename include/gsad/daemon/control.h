/* The daemon's side of the control protocol. */
#pragma once

#include "gsad/control/protocol.h"
#include "gsad/io/json.h"
#include "gsad/util/error.h"

/* From a command's run(): the call stays open. */
#define CALL_OPEN 1

/* The items of a long list that are made in one turn of the loop. */
#define CALL_SLICE 256

struct daemon;

struct call {
	const json_t *request; /* from a client: trust nothing in it */
	json_t *result;	       /* the command may set it; the call frees it */
	struct error error;
	/* Runs once, when an open call or a list ends, or the client or the daemon goes. */
	void (*closed)(struct call *call);
	/* Optional. The client or the daemon wants the end, which this brings by call_finish(). */
	void (*end)(struct call *call);
	int (*more)(struct call *call, json_t *items); /* see call_list() */
	uint64_t cursor;			       /* for more() to keep its place, from 0 */
	void *context;
};

struct command {
	const char *name;
	/* @state is the part's. Returns 0, CALL_OPEN, or a negative errno with call->error set. */
	int (*run)(void *state, struct call *call);
};

/* The row with this name, or NULL. @table may be NULL. */
const struct command *command_find(const struct command *table, const char *name);

/* The string at this place in "arguments", or "". */
const char *call_argument(const struct call *call, size_t index);

/* Takes @item. Returns 0, or -ENOBUFS if the client reads too slowly and the item is lost. */
int call_send(struct call *call, json_t *item);

/* The same with raw bytes after the item. Only memory limits it, so ask call_room() first. */
int call_send_bytes(struct call *call, json_t *item, const void *bytes, size_t size);

/*
 * For run() to return, with a result that is a long list; or call->result has an empty one as its
 * last member. As the client reads, @more adds up to CALL_SLICE items, and none at the end. It
 * returns 0 or -ENOMEM.
 */
int call_list(struct call *call, int (*more)(struct call *call, json_t *items), void *context);

/* How many more bytes may wait for the client. */
size_t call_room(struct call *call);

/* Ends an open call with 0 or a negative errno, as run() would have. */
void call_finish(struct call *call, int err);

/* For the daemon: takes over a connection, and ends all of them. */
void calls_accept(struct daemon *daemon, int fd);
void calls_close(struct daemon *daemon);
