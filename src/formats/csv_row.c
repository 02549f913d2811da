#include "csv_row.h"

#include <stdlib.h>
#include <string.h>

struct csv_row *csv_row_create(char delimiter)
{
	struct csv_row *row = calloc(1, sizeof(*row));

	if (row) {
		csv_init(&row->parser, CSV_REPALL_NL);
		csv_set_delim(&row->parser, (unsigned char)delimiter);
	}
	return row;
}

void csv_row_destroy(struct csv_row *row)
{
	if (row)
		csv_free(&row->parser);
	free(row);
}

static void take_field(void *text, size_t length, void *context)
{
	struct csv_row *row = context;
	char *field = row->text + row->used;

	row->too_long |= length >= sizeof(row->text) - row->used;
	if (row->too_long || row->count == CSV_MAX_COLUMNS)
		return;
	if (length)
		memcpy(field, text, length);
	field[length] = '\0';
	row->fields[row->count++] = field;
	row->used += length + 1;
}

static void take_end(int terminator UNUSED, void *context)
{
	struct csv_row *row = context;

	row->open = false;
}

int csv_row_feed(struct csv_row *row, const char *line, unsigned int number, struct error *error)
{
	if (!row->open) {
		row->open = true;
		row->too_long = false;
		row->line = number;
		row->count = row->used = 0;
	}
	csv_parse(&row->parser, line, strlen(line), take_field, take_end, row);
	csv_parse(&row->parser, "\n", 1, take_field, take_end, row);
	if (csv_error(&row->parser))
		return error_no_memory(error);
	if (row->too_long || csv_get_buffer_size(&row->parser) > 2 * sizeof(row->text))
		return error_set(
			error, E2BIG,
			"the row that begins on line %u is too long; is a quote not closed?",
			row->line);
	return !row->open;
}

int csv_row_finish(const struct csv_row *row, struct error *error)
{
	if (row->open)
		return error_set(error, EINVAL, "a quote on line %u is never closed", row->line);
	return 0;
}
