#include "output.h"

#include <stdlib.h>

#define INDENT 2
#define GAP 2
/* Lists that would be wider are printed a record at a time. */
#define TABLE_WIDTH 132
#define TABLE_COLUMNS 16
#define LIST_WIDTH 56
#define CELL_SIZE 1024

json_t *with_member(json_t *object, const char *name, json_t *value)
{
	if (!json_object_set_new(object, name, value))
		return object;
	json_decref(object);
	return NULL;
}

json_t *with_members(json_t *object, json_t *members)
{
	if (!json_object_update_new(object, members))
		return object;
	json_decref(object);
	return NULL;
}

json_t *with_element(json_t *array, json_t *value)
{
	if (!json_array_append_new(array, value))
		return array;
	json_decref(array);
	return NULL;
}

json_t *output_fields(const struct query *query, const struct layout *layout, const uint8_t *data)
{
	unsigned int style =
		query->options[OPTION_SHOW_KEYS].given ? LAYOUT_KEYS : LAYOUT_DATA_KEYS;

	if (query->options[OPTION_NUMERIC].given)
		style |= LAYOUT_NUMERIC;
	return layout_json(layout, data, style);
}

static void format_scalar(const json_t *value, int digits, char *cell, size_t size)
{
	if (json_is_string(value))
		snprintf(cell, size, "%s", json_string_value(value));
	else if (json_is_integer(value))
		snprintf(cell, size, "%*lld", digits, json_integer_value(value));
	else if (json_is_real(value))
		snprintf(cell, size, "%.3f", json_real_value(value));
	else if (json_is_boolean(value))
		snprintf(cell, size, "%s", json_is_true(value) ? "yes" : "no");
	else
		snprintf(cell, size, "-");
}

static const char *format_cell(const json_t *value, char cell[static CELL_SIZE])
{
	size_t used = 0;

	format_scalar(value, 0, cell, CELL_SIZE);
	for (size_t i = 0; i < json_array_size(value) && used < CELL_SIZE - 1; i++) {
		if (i)
			cell[used++] = ' ';
		format_scalar(json_array_get(value, i), 2, cell + used, CELL_SIZE - used);
		used += strlen(cell + used);
	}
	return cell;
}

/* In characters, since descriptions may be UTF-8. */
static int text_width(const char *text)
{
	int width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static bool is_list(const json_t *value)
{
	return json_is_object(json_array_get(value, 0));
}

/* A long list gets a line for each element. */
static void print_value(const json_t *value, int column)
{
	char cell[CELL_SIZE];

	if (text_width(format_cell(value, cell)) <= LIST_WIDTH || !json_is_array(value)) {
		puts(cell);
		return;
	}
	for (size_t i = 0; i < json_array_size(value); i++)
		printf("%*s%s\n", i ? column : 0, "", format_cell(json_array_get(value, i), cell));
}

static void print_values(json_t *object, int indent)
{
	const char *name;
	json_t *value;
	int width = 0;

	json_object_foreach(object, name, value)
		width = MAX(width, is_list(value) ? 0 : text_width(name));
	json_object_foreach(object, name, value)
		if (!is_list(value))
			print_value(value, printf("%*s%-*s", indent, "", width + GAP, name));
}

struct table {
	json_t *first; /* the row that names the columns */
	int widths[TABLE_COLUMNS];
};

/* Returns the table's width so far. */
static int table_measure(struct table *table, const json_t *row)
{
	int total = 0, *width = table->widths;
	char cell[CELL_SIZE];
	const char *name;
	json_t *value;

	json_object_foreach(table->first, name, value) {
		*width = MAX(*width, text_width(name));
		*width = MAX(*width, text_width(format_cell(json_object_get(row, name), cell)));
		total += *width++ + GAP;
	}
	return total;
}

/* False if the rows make no readable table. */
static bool table_fits(struct table *table, const struct output_list *list)
{
	bool fits = table->first && json_object_size(table->first) <= TABLE_COLUMNS;

	for (size_t i = 0; fits && i < list->count; i++) {
		json_t *row = list->row(list->context, i);

		fits = table_measure(table, row) <= TABLE_WIDTH;
		json_decref(row);
	}
	return fits;
}

/* Without a @row, the headings. */
static void table_print_row(const struct table *table, const json_t *row)
{
	const int *width = table->widths;
	int padding = INDENT;
	char cell[CELL_SIZE];
	const char *name;
	json_t *value;

	json_object_foreach(table->first, name, value) {
		const char *text = row ? format_cell(json_object_get(row, name), cell) : name;

		printf("%*s%s", padding, "", text);
		padding = *width++ - text_width(text) + GAP;
	}
	putchar('\n');
}

static bool print_list(const struct output_list *list)
{
	struct table table = { .first = list->row(list->context, 0) };
	bool tabular = table_fits(&table, list);
	size_t i;

	puts(list->name);
	if (tabular)
		table_print_row(&table, NULL);
	for (i = 0; i < list->count; i++) {
		json_t *row = list->row(list->context, i);

		if (!row)
			break;
		if (i && !tabular)
			putchar('\n');
		if (tabular)
			table_print_row(&table, row);
		else
			print_values(row, INDENT);
		json_decref(row);
	}
	json_decref(table.first);
	return i == list->count;
}

static json_t *array_row(const void *array, size_t index)
{
	return json_incref(json_array_get(array, index));
}

static bool print_text(json_t *head, const struct output_list *lists, size_t count)
{
	const char *name;
	json_t *value;

	print_values(head, 0);
	json_object_foreach(head, name, value)
		if (is_list(value) && !print_list(&(struct output_list){
					      name, json_array_size(value), array_row, value }))
			return false;
	for (size_t i = 0; i < count; i++)
		if (lists[i].count && !print_list(&lists[i]))
			return false;
	return true;
}

/* False when out of memory. A failed write is reported once the output is flushed. */
static bool dump(const json_t *value)
{
	char *text = value ? json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9)) : NULL;
	bool dumped = text;

	if (text)
		fputs(text, stdout);
	free(text);
	return dumped;
}

static bool dump_list(const struct output_list *list)
{
	bool dumped = true;

	putchar('[');
	for (size_t i = 0; dumped && i < list->count; i++) {
		json_t *row = list->row(list->context, i);

		fputs(i ? ",\n    " : "\n    ", stdout);
		dumped = dump(row);
		json_decref(row);
	}
	fputs(list->count ? "\n  ]" : "]", stdout);
	return dumped;
}

/* A line for each member and each row. The names are our own, and need no escaping. */
static bool print_json(json_t *head, const struct output_list *lists, size_t count)
{
	const char *name, *separator = "";
	json_t *value;

	putchar('{');
	json_object_foreach(head, name, value) {
		const struct output_list list = { name, json_array_size(value), array_row, value };

		printf("%s\n  \"%s\": ", separator, name);
		if (!(is_list(value) ? dump_list(&list) : dump(value)))
			return false;
		separator = ",";
	}
	for (size_t i = 0; i < count; i++) {
		printf(",\n  \"%s\": ", lists[i].name);
		if (!dump_list(&lists[i]))
			return false;
	}
	puts("\n}");
	return true;
}

int output_lists(struct query *query, json_t *head, const struct output_list *lists, size_t count)
{
	bool as_json = query->options[OPTION_JSON].given;
	bool printed = head && (as_json ? print_json : print_text)(head, lists, count);

	json_decref(head);
	return printed ? 0 : error_no_memory(&query->error);
}

int output_result(struct query *query, json_t *result)
{
	return output_lists(query, result, NULL, 0);
}

static void print_line(json_t *event)
{
	const char *name, *separator = "";
	char cell[CELL_SIZE];
	json_t *value;

	json_object_foreach(event, name, value) {
		const char *quote = strchr(format_cell(value, cell), ' ') ? "\"" : "";

		printf("%s%s=%s%s%s", separator, name, quote, cell, quote);
		separator = " ";
	}
}

int output_event(struct query *query, json_t *event)
{
	bool printed = event;

	if (query->options[OPTION_JSON].given)
		printed = dump(event);
	else
		print_line(event);
	json_decref(event);
	if (!printed)
		return error_no_memory(&query->error);
	putchar('\n');
	return fflush(stdout) ? query_fail(query, EIO, "cannot write the output: %m") : 0;
}
