/* Gathers lines into rows of CSV. A quoted field may go on over several. */
#pragma once

#include <csv.h>

#include "gsad/io/textfile.h"

#define CSV_MAX_COLUMNS 1024 /* those further right are not looked at */

struct csv_row {
	unsigned int line; /* on which it began */
	size_t count;

	struct csv_parser parser;
	bool open, too_long;
	size_t used;
	char *fields[CSV_MAX_COLUMNS];
	char text[TEXTFILE_MAX_LINE + 1];
};

/* NULL without memory. */
struct csv_row *csv_row_create(char delimiter);
void csv_row_destroy(struct csv_row *row);

/* Returns 1 if @line ends a row, 0 if a quote is still open, or a negative errno. */
int csv_row_feed(struct csv_row *row, const char *line, unsigned int number, struct error *error);

/* At the file's end: fails if a quote is still open. */
int csv_row_finish(const struct csv_row *row, struct error *error);

/* "" for a column that the row lacks. */
static inline const char *csv_row_field(const struct csv_row *row, size_t column)
{
	return column < row->count ? row->fields[column] : "";
}
