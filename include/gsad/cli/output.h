/*
 * Standard output. A command builds its result as JSON, with json_from(), and the text is derived
 * from that, so both have the same names. Strings are printed as they are: text from the fabric
 * goes through json_text() first.
 *
 * Nothing here fails. cli_main() reports a write that did, and makes the exit status a failure.
 */
#pragma once

#include <stdbool.h>

#include "gsad/io/json.h"

enum output_format {
	OUTPUT_TEXT,
	OUTPUT_JSON,
	OUTPUT_COMPACT_JSON, /* events have no spaces */
};

/*
 * Takes and prints @result. JSON has a line for each member, and for each object in a list. Text
 * has a line for each member, and a table for each list of objects, which must be flat.
 */
void output_result(enum output_format format, json_t *result);

/* A list that may be too long to hold as JSON. A row may be asked for more than once. */
struct output_list {
	const char *name;
	size_t count;
	json_t *(*row)(const void *context, size_t index);
	const void *context;
};

/* Like output_result(), for an object with the members of @head, and then the @lists. */
void output_lists(enum output_format format, json_t *head, const struct output_list *lists,
		  size_t count);

/* Takes and prints one event of many, on one line. */
void output_line(enum output_format format, json_t *event);

/* The same, at once. Returns as output_flush(). */
int output_event(enum output_format format, json_t *event);

struct output_column {
	const char *heading;
	const char *key;
	const char *inner_key; /* optional: the cell is this member of the member */
};

/* An array of objects, aligned. @columns ends with a zeroed one. */
void output_table(const json_t *rows, const struct output_column *columns);

/* How many columns of a terminal the UTF-8 @text takes, whatever the locale. */
int output_width(const char *text);

/* Prints @text, and spaces up to @width columns. */
void output_padded(const char *text, int width);

/* Returns 0, or the negative errno of the first write that failed. */
int output_flush(void);

/* For a program that only asks and prints: JSON can then be built without a check at each step. */
void output_exit_without_memory(void);
