#include "gsad/io/layout_json.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "gsad/util/escape.h"
#include "gsad/util/parse.h"

/* Codes that have words are below this, even in wider fields. */
#define WORD_CODES 64

json_t *json_gid(const uint8_t gid[static GID_SIZE])
{
	char text[INET6_ADDRSTRLEN];

	return json_string(inet_ntop(AF_INET6, gid, text, sizeof(text)));
}

static json_t *json_bytes(const uint8_t *bytes, size_t length)
{
	char text[2 * MAD_SIZE + 1] = "";

	for (size_t i = 0; i < MIN(length, MAD_SIZE); i++)
		snprintf(text + 2 * i, sizeof(text) - 2 * i, "%02x", bytes[i]);
	return json_string(text);
}

static json_t *json_decimal(const struct field *field, uint64_t code, unsigned int style)
{
	bool has_words = false;
	json_t *words = style & LAYOUT_NUMERIC ? NULL : field_words(field, code, &has_words);

	return has_words ? words : json_count(code);
}

static bool is_hidden(const struct field *field, unsigned int style)
{
	if ((field->format != FIELD_KEY && field->format != FIELD_SECRET) || style & LAYOUT_KEYS)
		return false;
	/* M_Key, SM_Key and ServiceKey are all wider than a Q_Key. */
	return !(style & LAYOUT_DATA_KEYS) ||
	       (field->width > 32 && strcmp(field->label, "P_KeyTable") != 0);
}

json_t *field_json(const struct field *field, const uint8_t *data, unsigned int style)
{
	const uint8_t *bytes = data + field->offset / 8;

	if (is_hidden(field, style))
		return json_null();

	switch (field->format) {
	case FIELD_DECIMAL:
		return json_decimal(field, field_get(field, data), style);
	case FIELD_HEX:
	case FIELD_KEY:
		return json_sprintf("0x%0*" PRIx64, DIV_ROUND_UP(field->width, 4),
				    field_get(field, data));
	case FIELD_GID:
		return json_gid(bytes);
	case FIELD_TEXT:
		return json_text((const char *)bytes, field->width / 8);
	case FIELD_BYTES:
	case FIELD_SECRET:
		return json_bytes(bytes, field->width / 8);
	case FIELD_RESERVED:
		break;
	}
	return json_null();
}

json_t *layout_json(const struct layout *layout, const uint8_t *data, unsigned int style)
{
	json_t *object = json_object();

	for (size_t i = 0; i < layout->count; i++) {
		const struct field *field = &layout->fields[i];

		if (field->format != FIELD_RESERVED &&
		    json_object_set_new(object, field->name, field_json(field, data, style))) {
			json_decref(object);
			return NULL;
		}
	}
	return object;
}

/* "1x,4x" or "1x 4x" */
static bool list_matches(const json_t *words, const char *text)
{
	for (size_t i = 0; i < json_array_size(words); i++) {
		const char *word = json_string_value(json_array_get(words, i));
		size_t length = strcspn(text, ", ");

		if (length != strlen(word) || strncasecmp(word, text, length) != 0)
			return false;
		text += length + strspn(text + length, ", ");
	}
	return json_array_size(words) && !*text;
}

static bool words_match(const json_t *words, const char *text)
{
	const char *word = json_string_value(words);
	size_t length = strlen(text);
	uint64_t number;

	if (json_is_array(words))
		return list_matches(words, text);
	if (json_is_integer(words))
		return !parse_number(text, INT64_MAX, &number) &&
		       (json_int_t)number == json_integer_value(words);
	return word && !strncasecmp(word, text, length) &&
	       (!word[length] || !strcmp(word + length, " Gb/s"));
}

static bool find_code(const struct field *field, const char *text, uint64_t max, uint64_t *code)
{
	bool has_words = true;

	for (*code = 0; has_words && *code < WORD_CODES && *code <= max; ++*code) {
		json_t *words = field_words(field, *code, &has_words);
		bool found = words_match(words, text);

		json_decref(words);
		if (found)
			return true;
	}
	return false;
}

static int parse_value(const struct field *field, const char *text, uint8_t *data)
{
	uint64_t max = UINT64_MAX >> (64 - field->width);
	uint64_t value;
	int err = find_code(field, text, max, &value) ? 0 : parse_number(text, max, &value);

	if (!err)
		field_set(field, data, value);
	return err;
}

static int parse_text(const char *text, uint8_t *bytes, size_t size)
{
	char plain[ESCAPED_SIZE(MAD_SIZE)];

	if ((size_t)snprintf(plain, sizeof(plain), "%s", text) >= sizeof(plain) ||
	    strlen(unescape_text(plain)) > size)
		return -ERANGE;
	strncpy((char *)bytes, plain, size);
	return 0;
}

/* Pairs of hexadecimal digits. Bytes that are left over become zero. */
static int parse_bytes(const char *text, uint8_t *bytes, size_t size)
{
	size_t length = strlen(text);

	if (length % 2 || strspn(text, "0123456789abcdefABCDEF") != length)
		return -EINVAL;
	if (length / 2 > size)
		return -ERANGE;
	memset(bytes, 0, size);
	for (size_t i = 0; i < length; i += 2)
		bytes[i / 2] = (uint8_t)strtoul((char[]){ text[i], text[i + 1], '\0' }, NULL, 16);
	return 0;
}

int field_parse(const struct field *field, const char *text, uint8_t *data)
{
	uint8_t *bytes = data + field->offset / 8;

	switch (field->format) {
	case FIELD_DECIMAL:
	case FIELD_HEX:
	case FIELD_KEY:
		return parse_value(field, text, data);
	case FIELD_GID:
		return inet_pton(AF_INET6, text, bytes) == 1 ? 0 : -EINVAL;
	case FIELD_TEXT:
		return parse_text(text, bytes, field->width / 8);
	case FIELD_BYTES:
	case FIELD_SECRET:
		return parse_bytes(text, bytes, field->width / 8);
	case FIELD_RESERVED:
		break;
	}
	return -EINVAL;
}
