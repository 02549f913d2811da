/* The daemon has escaped all text, so it is printed as it comes. */
#include <string.h>

#include "gsactl.h"

#define MAX_COLUMNS 16
#define CELL_SIZE 320
#define JSON_STYLE JSON_REAL_PRECISION(12)

void print_json(const json_t *value)
{
	json_dumpf(value, stdout, JSON_STYLE | JSON_INDENT(2));
	putchar('\n');
}

void print_json_line(const json_t *value)
{
	json_dumpf(value, stdout, JSON_STYLE | JSON_COMPACT);
	putchar('\n');
}

static const char *cell_text(const json_t *row, const char *key, char text[static CELL_SIZE])
{
	const char *dot = strchr(key, '.');
	const json_t *value;

	if (dot)
		row = json_object_getn(row, key, (size_t)(dot - key));
	value = json_object_get(row, dot ? dot + 1 : key);

	if (json_is_string(value))
		return json_string_value(value);
	if (json_is_boolean(value))
		return json_is_true(value) ? "yes" : "no";
	if (json_is_integer(value))
		snprintf(text, CELL_SIZE, "%lld", json_integer_value(value));
	else if (json_is_real(value))
		snprintf(text, CELL_SIZE, "%g", json_real_value(value));
	return json_is_number(value) ? text : "-";
}

/* With no @row, the headings. */
static void print_row(const json_t *row, const struct column *columns, const int *widths)
{
	char text[CELL_SIZE];

	for (size_t i = 0; columns[i].key; i++) {
		const char *cell = row ? cell_text(row, columns[i].key, text) : columns[i].heading;

		if (columns[i + 1].key)
			printf("%-*s  ", widths[i], cell);
		else
			puts(cell);
	}
}

void print_table(const json_t *rows, const struct column *columns)
{
	int widths[MAX_COLUMNS] = { 0 };
	char text[CELL_SIZE];
	const json_t *row;
	size_t index;

	for (size_t i = 0; columns[i].key; i++) {
		widths[i] = (int)strlen(columns[i].heading);
		json_array_foreach(rows, index, row)
			widths[i] =
				MAX(widths[i], (int)strlen(cell_text(row, columns[i].key, text)));
	}
	print_row(NULL, columns, widths);
	json_array_foreach(rows, index, row)
		print_row(row, columns, widths);
}
