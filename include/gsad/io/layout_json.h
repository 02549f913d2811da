/*
 * Wire layouts as JSON, and fields as people type them.
 *
 * Members have the fields' names. A DECIMAL field is a number, unless its label is one of those
 * that io/field_words.c has words for: "Active", "100 Gb/s", an MTU in bytes, ["1x", "4x"].
 * HEX, GID, TEXT and BYTES fields are strings. Keys are null. What returns JSON returns NULL
 * when out of memory.
 */
#pragma once

#include "gsad/io/json.h"
#include "gsad/wire/mad.h"

enum layout_style {
	LAYOUT_PLAIN = 0,
	LAYOUT_NUMERIC = 1 << 0,   /* codes as they are on the wire, and no words */
	LAYOUT_KEYS = 1 << 1,	   /* all keys are shown */
	LAYOUT_DATA_KEYS = 1 << 2, /* P_Keys and Q_Keys are, but no key that grants management */
};

/* An object with every field but the reserved ones. @data must reach to the layout's end. */
json_t *layout_json(const struct layout *layout, const uint8_t *data, unsigned int style);

json_t *field_json(const struct field *field, const uint8_t *data, unsigned int style);

json_t *json_gid(const uint8_t gid[static GID_SIZE]);

/* The words for @code, or NULL with *@has_words false if the field is a plain number. */
json_t *field_words(const struct field *field, uint64_t code, bool *has_words);

/*
 * The reverse of field_json(): stores @text in the field. Words come before numbers, and may
 * lack their unit, so a rate of "10" is 10 Gb/s and one of "0xa" is code 10.
 * Returns 0, -EINVAL or -ERANGE.
 */
int field_parse(const struct field *field, const char *text, uint8_t *data);
