#include <string.h>

#include "gsactl.h"

json_t *split_list(const char *list)
{
	json_t *items = json_array();

	while (list && *list) {
		size_t length = strcspn(list, ",");

		json_array_append_new(items, json_stringn(list, length) ?: json_text(list, length));
		list += length + (list[length] == ',');
	}
	return items;
}

bool client_do(json_t *request)
{
	json_t *result = client_call(request, NULL, NULL);
	bool done = result;

	json_decref(result);
	return done;
}
