/*
 * Results. A command builds one JSON object, and the text is derived from it, so both have the
 * same names. Each function takes over the JSON that it is given, and treats NULL as a failed
 * allocation: a command checks only the last step.
 */
#pragma once

#include "gsad/io/layout_json.h"
#include "query.h"

/*
 * Prints @result as JSON or as aligned text. Its members are values, or lists of values or of
 * objects like itself but flat. Returns 0 or -ENOMEM.
 */
int output_result(struct query *query, json_t *result);

/* A list that may be too long to hold as JSON. A row may be asked for twice. */
struct output_list {
	const char *name;
	size_t count;
	json_t *(*row)(const void *context, size_t index);
	const void *context;
};

/* Like output_result(), for an object with the members of @head, and then the @lists. */
int output_lists(struct query *query, json_t *head, const struct output_list *lists, size_t count);

/* Prints one event of many, on one line and at once. */
int output_event(struct query *query, json_t *event);

/* The fields of an attribute, as --numeric and --show_keys want them. */
json_t *output_fields(const struct query *query, const struct layout *layout, const uint8_t *data);

/* These return their first argument, or NULL. */
json_t *with_member(json_t *object, const char *name, json_t *value);
json_t *with_members(json_t *object, json_t *members);
json_t *with_element(json_t *array, json_t *value);
