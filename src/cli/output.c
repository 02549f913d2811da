#include <errno.h>
#include <stdlib.h>

#include "gsad/io/log.h"
#include "text.h"

#define JSON_STYLE (JSON_ENCODE_ANY | JSON_REAL_PRECISION(12))

static json_t *array_row(const void *array, size_t index)
{
	return json_incref(json_array_get(array, index));
}

struct output_list list_of_array(const char *name, const json_t *array)
{
	return (struct output_list){ name, json_array_size(array), array_row, array };
}

static void dump_list(const struct output_list *list, int indent)
{
	putchar('[');
	for (size_t i = 0; i < list->count; i++) {
		json_t *row = list->row(list->context, i);

		printf("%s\n%*s", i ? "," : "", indent + 2, "");
		json_dumpf(row, stdout, JSON_STYLE);
		json_decref(row);
	}
	if (list->count)
		printf("\n%*s", indent, "");
	putchar(']');
}

static void dump_value(const json_t *value, int indent)
{
	const struct output_list list = list_of_array(NULL, value);

	if (is_list_of_objects(value))
		dump_list(&list, indent);
	else
		json_dumpf(value, stdout, JSON_STYLE);
}

/* The names are our own, and need no escaping. */
static void dump_object(json_t *head, const struct output_list *lists, size_t count)
{
	const char *name, *separator = "";
	json_t *value;

	putchar('{');
	json_object_foreach(head, name, value) {
		printf("%s\n  \"%s\": ", separator, name);
		dump_value(value, 2);
		separator = ",";
	}
	for (size_t i = 0; i < count; i++) {
		printf("%s\n  \"%s\": ", separator, lists[i].name);
		dump_list(&lists[i], 2);
		separator = ",";
	}
	fputs(*separator ? "\n}" : "}", stdout);
}

void output_lists(enum output_format format, json_t *head, const struct output_list *lists,
		  size_t count)
{
	if (format == OUTPUT_TEXT)
		text_print_result(head, lists, count);
	else if (json_is_object(head))
		dump_object(head, lists, count);
	else
		dump_value(head, 0);
	if (format != OUTPUT_TEXT)
		putchar('\n');
	json_decref(head);
}

void output_result(enum output_format format, json_t *result)
{
	output_lists(format, result, NULL, 0);
}

void output_line(enum output_format format, json_t *event)
{
	if (format == OUTPUT_TEXT)
		text_print_event(event);
	else
		json_dumpf(event, stdout, JSON_STYLE | (format == OUTPUT_JSON ? 0 : JSON_COMPACT));
	json_decref(event);
	putchar('\n');
}

int output_event(enum output_format format, json_t *event)
{
	output_line(format, event);
	return output_flush();
}

int output_flush(void)
{
	static int first_error;

	/*
	 * A write that failed before has left no errno and no bytes, so one more finds the cause.
	 */
	if (ferror(stdout) && !first_error && putchar('\n') == EOF)
		first_error = -errno;
	if (fflush(stdout) && !first_error)
		first_error = -errno;
	if (ferror(stdout) && !first_error)
		first_error = -EIO;
	return first_error;
}

static void *allocate_or_exit(size_t size)
{
	void *memory = malloc(size);

	if (!memory) {
		log_error("out of memory");
		exit(EXIT_FAILURE);
	}
	return memory;
}

void output_exit_without_memory(void)
{
	json_set_alloc_funcs(allocate_or_exit, free);
}
