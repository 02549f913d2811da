#include "gsad/wire/field.h"

#include <strings.h>

const struct field *layout_find(const struct layout *layout, const char *name)
{
	for (size_t i = 0; i < layout->count; i++) {
		const struct field *field = &layout->fields[i];

		if (field->format != FIELD_RESERVED &&
		    (!strcasecmp(field->name, name) || !strcasecmp(field->label, name)))
			return field;
	}
	return NULL;
}
