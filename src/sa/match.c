/* The component-mask matcher that all records share. */
#include "server.h"

static bool fields_match(const struct field *field, const uint8_t *a, const uint8_t *b)
{
	size_t offset = field->offset / 8U, size = field->width / 8U;

	switch (field->format) {
	case FIELD_RESERVED:
		return true;
	case FIELD_TEXT:
		return !strncmp((const char *)a + offset, (const char *)b + offset, size);
	case FIELD_GID:
	case FIELD_BYTES:
	case FIELD_SECRET:
		return !memcmp(a + offset, b + offset, size);
	default:
		return field_get(field, a) == field_get(field, b);
	}
}

bool records_match(const struct layout *layout, uint64_t mask, const uint8_t *a, const uint8_t *b)
{
	for (size_t row = 0; mask && row < layout->count; row++) {
		const struct field *field = &layout->fields[row];
		uint64_t component = sa_component(layout, field);

		if (mask & component && !fields_match(field, a, b))
			return false;
		mask &= ~component;
	}
	return true;
}
