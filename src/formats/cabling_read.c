#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "cabling_columns.h"
#include "file_kind.h"
#include "gsad/formats/cabling.h"
#include "gsad/io/pasted.h"
#include "gsad/util/array.h"
#include "gsad/util/escape.h"

#define LAST_PORT 254
#define MAX_NUMBERS 4

/* Spreadsheets use any of these, by their locale. The one that yields the headings is it. */
static const char delimiters[] = { ',', ';', '\t' };

struct sheet {
	struct cabling *cabling;
	const char *path;
	struct textfile *file;
	struct csv_row *candidates[ARRAY_SIZE(delimiters)];
	struct csv_row *row; /* the one that had the headings */
	size_t columns[CABLING_COLUMNS];
	char first_heading[NODE_DESCRIPTION_SIZE];
	unsigned int most_columns; /* of any row before that */
	const struct file_kind *kind;
	struct error *error;
};

/* In @form, N is a number from 1 on, and a space stands for any number of blanks or underscores. */
static bool has_form(const char *text, const char *form, uint8_t numbers[static MAX_NUMBERS])
{
	for (; *form; form++) {
		if (*form == ' ') {
			text += strspn(text, " _");
		} else if (*form == 'N') {
			char *end = NULL;
			unsigned long n =
				isdigit((unsigned char)*text) ? strtoul(text, &end, 10) : 0;

			if (!n || n > LAST_PORT)
				return false;
			*numbers++ = (uint8_t)n;
			text = end;
		} else if (tolower((unsigned char)*text++) != *form) {
			return false;
		}
	}
	return !*text;
}

/* A number, or what a front panel says. */
static bool read_numbered_port(const char *text, struct cable_end *end)
{
	uint8_t n[MAX_NUMBERS];

	if (!strncasecmp(text, "port", strlen("port")))
		text += strlen("port");
	/* "N.0" is a number that a spreadsheet took for a real one. */
	if (has_form(text, " N", n) || has_form(text, "pN", n) || has_form(text, "N.0", n))
		*end = (struct cable_end){ .port = n[0] };
	else if (has_form(text, "blade N port N/N", n) || has_form(text, "lN/uN/pN", n))
		*end = (struct cable_end){ .blade = n[0], .chip = n[1], .port = n[2] };
	else if (has_form(text, " N/N", n) || has_form(text, "swNpN", n) ||
		 has_form(text, " 1/N/N", n))
		*end = (struct cable_end){ .cage = n[0], .port = n[1] };
	else if (has_form(text, " 1/N/N/N", n) && n[1] <= 2 && n[2] <= 2)
		*end = (struct cable_end){ .cage = n[0], .port = (uint8_t)(2 * (n[1] - 1) + n[2]) };
	else
		return false;
	return true;
}

/* "gpu01 mlx5_0", "mlx5_0" or "mlx5_0/P2". Gives the length of the adapter's name, or 0. */
static size_t find_adapter(const char *device, const char **text, struct cable_end *end)
{
	size_t length = strlen(device);
	bool after_host = !strncasecmp(*text, device, length) && (*text)[length] == ' ';
	uint8_t n[MAX_NUMBERS] = { 1 };

	if (after_host)
		*text += length + 1;
	else if (!isalpha((unsigned char)**text) || strchr(*text, ' ') ||
		 !strpbrk(*text, "0123456789"))
		return 0;
	length = strcspn(*text, "/:");
	if ((*text)[length] && !has_form(*text + length + 1, "N", n) &&
	    !has_form(*text + length + 1, "pN", n))
		return 0;
	end->port = n[0];
	return length;
}

static int read_end(struct sheet *sheet, enum cabling_column first, struct cable_end *end)
{
	const char *device = csv_row_field(sheet->row, sheet->columns[first]);
	const char *port = csv_row_field(sheet->row, sheet->columns[first + 1]), *adapter = port;
	size_t length = 0;

	if (!*device || !*port)
		return error_set(sheet->error, EINVAL, "the cable has no %s",
				 cabling_headings[*device ? first + 1 : first]);
	if (!read_numbered_port(port, end)) {
		length = find_adapter(device, &adapter, end);
		if (!length)
			return error_set(sheet->error, EINVAL,
					 "%s \"%s\" is no port; write 21, Port 21, 1/2, "
					 "Blade 6_Port 1/10, or an adapter such as mlx5_0",
					 cabling_headings[first + 1], port);
		end->adapter = strndup(adapter, length);
	}
	end->device = strdup(device);
	if (!end->device || (length && !end->adapter))
		return error_no_memory(sheet->error);
	unescape_text(end->device);
	return 0;
}

static bool is_blank(const struct sheet *sheet, enum cabling_column first)
{
	return !*csv_row_field(sheet->row, sheet->columns[first]) &&
	       !*csv_row_field(sheet->row, sheet->columns[first + 1]);
}

static int read_cable(struct sheet *sheet)
{
	const char *device = csv_row_field(sheet->row, sheet->columns[START_DEVICE]);
	struct cable *cable;
	int err;

	/*
	 * A note or a port that stays free; a row that is commented out; the next page's headings.
	 */
	if (is_blank(sheet, START_DEVICE) || is_blank(sheet, END_DEVICE) || *device == '#' ||
	    !strcmp(device, sheet->first_heading))
		return 0;
	if (sheet->cabling->count == CABLING_MAX_CABLES)
		return error_set(sheet->error, E2BIG, "a plan may have %d cables at most",
				 CABLING_MAX_CABLES);
	cable = array_append(sheet->cabling->cables, sheet->cabling->count);
	if (!cable)
		return error_no_memory(sheet->error);
	cable->file = sheet->path;
	cable->line = sheet->row->line;
	err = read_end(sheet, START_DEVICE, &cable->ends[0]);
	return err ? err : read_end(sheet, END_DEVICE, &cable->ends[1]);
}

static void look_for_headings(struct sheet *sheet, const char *line, unsigned int number)
{
	for (size_t i = 0; i < ARRAY_SIZE(delimiters) && !sheet->row; i++) {
		size_t columns[CABLING_COLUMNS];
		unsigned int found;

		if (csv_row_feed(sheet->candidates[i], line, number, sheet->error) != 1)
			continue;
		found = cabling_find_columns(sheet->candidates[i], columns);
		if (found > sheet->most_columns) {
			sheet->most_columns = found;
			memcpy(sheet->columns, columns, sizeof(columns));
		}
		if (found == CABLING_COLUMNS) {
			sheet->row = sheet->candidates[i];
			snprintf(sheet->first_heading, sizeof(sheet->first_heading), "%s",
				 csv_row_field(sheet->row, columns[START_DEVICE]));
		}
	}
}

static int read_line(struct sheet *sheet, const char *line, unsigned int number)
{
	int result;

	if (!sheet->row) {
		sheet->kind = sheet->kind ? sheet->kind : file_kind_of(line);
		look_for_headings(sheet, line, number);
		return 0;
	}
	result = csv_row_feed(sheet->row, line, number, sheet->error);
	if (result != 1)
		return result;
	for (size_t i = 0; i < sheet->row->count; i++)
		sheet->row->fields[i] = pasted_tidy(sheet->row->fields[i]);
	return read_cable(sheet);
}

static int refuse_headings(const struct sheet *sheet)
{
	const char *name = textfile_name(sheet->file);
	enum cabling_column lacking = 0;

	if (sheet->most_columns < 2)
		return error_set(
			sheet->error, EINVAL,
			"%s: this is %s; a plan is CSV with the columns StartDevice, "
			"StartPort, EndDevice and EndPort, as from `ibquery discover --format plan`",
			name, sheet->kind ? sheet->kind->name : "no cabling plan");
	while (sheet->columns[lacking] != NO_COLUMN)
		lacking++;
	return error_set(sheet->error, EINVAL, "%s: the plan has no column %s", name,
			 cabling_headings[lacking]);
}

static int read_sheet(struct sheet *sheet)
{
	size_t before = sheet->cabling->count;
	char *line;
	int err;

	while ((err = textfile_read(sheet->file, &line, sheet->error)) == 1) {
		err = read_line(sheet, line, textfile_line_number(sheet->file));
		if (err)
			return textfile_blame(textfile_name(sheet->file), sheet->row->line, err,
					      sheet->error);
	}
	if (err)
		return err;
	if (!sheet->row)
		return refuse_headings(sheet);
	err = csv_row_finish(sheet->row, sheet->error);
	if (!err && sheet->cabling->count == before)
		err = error_set(sheet->error, EINVAL, "the plan has no cables");
	return err ? textfile_blame(textfile_name(sheet->file), sheet->row->line, err, sheet->error)
		   : 0;
}

int cabling_read(struct cabling *cabling, const char *path, struct error *error)
{
	struct sheet sheet = { .cabling = cabling, .path = path, .error = error };
	int err = textfile_open(&sheet.file, path, CABLING_MAX_FILE_MIB * MEBIBYTE, error);

	if (err)
		return err;
	for (size_t i = 0; !err && i < ARRAY_SIZE(delimiters); i++) {
		sheet.candidates[i] = csv_row_create(delimiters[i]);
		err = sheet.candidates[i] ? 0 : error_no_memory(error);
	}
	if (!err)
		err = read_sheet(&sheet);
	for (size_t i = 0; i < ARRAY_SIZE(delimiters); i++)
		csv_row_destroy(sheet.candidates[i]);
	textfile_close(sheet.file);
	return err;
}
