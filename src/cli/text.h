#pragma once

#include "gsad/cli/output.h"

static inline bool is_list_of_objects(const json_t *value)
{
	return json_is_object(json_array_get(value, 0));
}

struct output_list list_of_array(const char *name, const json_t *array);

void text_print_result(json_t *head, const struct output_list *lists, size_t count);
void text_print_event(json_t *event);
