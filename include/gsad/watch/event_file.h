/*
 * The history on disk: a line of JSON for each event, after one that names the format. When the
 * file is full it replaces the one before it, so there are two at most. A crash can only cut the
 * last line short, and a reader skips each line that is no event. docs/fabric-history.md has the
 * format.
 */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "gsad/io/json.h"
#include "gsad/util/error.h"

#define EVENT_FILE_NAME "fabric-events.jsonl"
#define EVENT_FILE_SIZE (8 << 20)
/* An event that names every node of the largest fabric is still shorter. */
#define EVENT_MAX_LINE (EVENT_FILE_SIZE / 2)

enum {
	EVENTS_OLDER,
	EVENTS_NEWER,
	EVENT_FILES
};

struct event_file {
	char paths[EVENT_FILES][PATH_MAX]; /* "" while the events are kept in memory */
	int fds[EVENT_FILES];		   /* -1 for none */
	off_t limit;
};

/* With no @directory, or if that fails, the events are kept in memory. Close it in any case. */
int event_file_open(struct event_file *file, const char *directory, struct error *error);
void event_file_close(struct event_file *file);

int event_file_append(struct event_file *file, const json_t *event, struct error *error);

/* Reads what the files held when it began, from the oldest on, whatever becomes of them. */
struct event_reader {
	int fds[EVENT_FILES];
	off_t ends[EVENT_FILES];
	unsigned int current;
	off_t offset;
	struct evbuffer *text;
	size_t damaged; /* lines that were skipped */
};

/* Returns 0 or a negative errno. Close it in any case. */
int event_reader_open(struct event_reader *reader, const struct event_file *file);
void event_reader_close(struct event_reader *reader);

/* The next event, for the caller to free; or NULL at the end. */
json_t *event_reader_next(struct event_reader *reader);
