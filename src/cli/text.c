/* Results as aligned text. */
#include "text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <uniwidth.h>

#include "gsad/util/macros.h"

#define INDENT 2
#define GAP 2
/* Lists that would be wider are printed a record at a time. */
#define TABLE_WIDTH 132
#define TABLE_COLUMNS 16
#define LIST_WIDTH 56
#define CELL_SIZE 1024

int output_width(const char *text)
{
	return u8_strwidth((const uint8_t *)text, "UTF-8");
}

void output_padded(const char *text, int width)
{
	printf("%s%*s", text, MAX(width - output_width(text), 0), "");
}

/* To a thousandth, without the zeros at its end. */
static void format_real(double value, char cell[static CELL_SIZE])
{
	snprintf(cell, CELL_SIZE, "%.3f", value);
	snprintf(cell, CELL_SIZE, "%.15g", strtod(cell, NULL));
}

static const char *format_scalar(const json_t *value, int digits, char cell[static CELL_SIZE])
{
	if (json_is_string(value))
		return json_string_value(value);
	if (json_is_boolean(value))
		return json_is_true(value) ? "yes" : "no";
	if (json_is_integer(value))
		snprintf(cell, CELL_SIZE, "%*lld", digits, json_integer_value(value));
	else if (json_is_real(value))
		format_real(json_real_value(value), cell);
	return json_is_number(value) ? cell : "-";
}

static const char *format_cell(const json_t *value, char cell[static CELL_SIZE])
{
	char element[CELL_SIZE];
	size_t used = 0;

	for (size_t i = 0; i < json_array_size(value) && used < CELL_SIZE; i++)
		used += (size_t)snprintf(cell + used, CELL_SIZE - used, "%s%s", i ? " " : "",
					 format_scalar(json_array_get(value, i), 2, element));
	return used ? cell : format_scalar(value, 0, cell);
}

struct table {
	const struct output_list *rows;
	const struct output_column *columns;
	int widths[TABLE_COLUMNS];
};

/* Without a @row, the heading. */
static const char *table_cell(const struct output_column *column, const json_t *row,
			      char cell[static CELL_SIZE])
{
	const json_t *value = json_object_get(row, column->key);

	if (!row)
		return column->heading;
	return format_cell(column->inner_key ? json_object_get(value, column->inner_key) : value,
			   cell);
}

/* Returns the table's width so far. */
static int table_widen(struct table *table, const json_t *row)
{
	char cell[CELL_SIZE];
	int total = 0;

	for (size_t i = 0; i < TABLE_COLUMNS && table->columns[i].key; i++) {
		int width = output_width(table_cell(&table->columns[i], row, cell));

		table->widths[i] = MAX(table->widths[i], width);
		total += table->widths[i] + GAP;
	}
	return total;
}

/* False if it would be wider than @limit. */
static bool table_measure(struct table *table, int limit)
{
	int width = table_widen(table, NULL);

	for (size_t i = 0; width <= limit && i < table->rows->count; i++) {
		json_t *row = table->rows->row(table->rows->context, i);

		width = table_widen(table, row);
		json_decref(row);
	}
	return width <= limit;
}

static void table_print_row(const struct table *table, const json_t *row, int indent)
{
	const struct output_column *column = table->columns;
	char cell[CELL_SIZE];

	printf("%*s", indent, "");
	for (size_t i = 0; i < TABLE_COLUMNS && column->key; i++, column++)
		output_padded(table_cell(column, row, cell),
			      column[1].key ? table->widths[i] + GAP : 0);
	putchar('\n');
}

static void table_print(const struct table *table, int indent)
{
	table_print_row(table, NULL, indent);
	for (size_t i = 0; i < table->rows->count; i++) {
		json_t *row = table->rows->row(table->rows->context, i);

		table_print_row(table, row, indent);
		json_decref(row);
	}
}

void output_table(const json_t *rows, const struct output_column *columns)
{
	const struct output_list list = list_of_array(NULL, rows);
	struct table table = { .rows = &list, .columns = columns };

	table_measure(&table, INT_MAX);
	table_print(&table, 0);
}

/* A long list gets a line for each element. */
static void print_value(const json_t *value, int column)
{
	char cell[CELL_SIZE];
	const char *text = format_cell(value, cell);

	if (!json_is_array(value) || output_width(text) <= LIST_WIDTH) {
		puts(text);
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
		width = MAX(width, is_list_of_objects(value) ? 0 : (int)strlen(name));
	json_object_foreach(object, name, value)
		if (!is_list_of_objects(value))
			print_value(value, printf("%*s%-*s", indent, "", width + GAP, name));
}

static void print_records(const struct output_list *list)
{
	for (size_t i = 0; i < list->count; i++) {
		json_t *row = list->row(list->context, i);

		if (i)
			putchar('\n');
		print_values(row, INDENT);
		json_decref(row);
	}
}

/* The first row names the columns. */
static void print_list(const struct output_list *list)
{
	struct output_column columns[TABLE_COLUMNS + 1] = { 0 };
	struct table table = { .rows = list, .columns = columns };
	json_t *first = list->row(list->context, 0), *value;
	const char *name;
	size_t count = 0;

	json_object_foreach(first, name, value)
		if (count++ < TABLE_COLUMNS)
			columns[count - 1] = (struct output_column){ name, name, NULL };
	puts(list->name);
	if (count <= TABLE_COLUMNS && table_measure(&table, TABLE_WIDTH))
		table_print(&table, INDENT);
	else
		print_records(list);
	json_decref(first);
}

void text_print_result(json_t *head, const struct output_list *lists, size_t count)
{
	const char *name;
	json_t *value;

	print_values(head, 0);
	json_object_foreach(head, name, value) {
		const struct output_list list = list_of_array(name, value);

		if (is_list_of_objects(value))
			print_list(&list);
	}
	for (size_t i = 0; i < count; i++)
		if (lists[i].count)
			print_list(&lists[i]);
}

/* A string that could pass for several members is quoted, as JSON quotes it. */
void text_print_event(json_t *event)
{
	const char *name, *separator = "";
	char cell[CELL_SIZE];
	json_t *value;

	json_object_foreach(event, name, value) {
		const char *text = format_cell(value, cell);

		printf("%s%s=", separator, name);
		if (!strpbrk(text, " \""))
			fputs(text, stdout);
		else if (json_is_string(value))
			json_dumpf(value, stdout, JSON_ENCODE_ANY);
		else
			printf("\"%s\"", text);
		separator = " ";
	}
}
