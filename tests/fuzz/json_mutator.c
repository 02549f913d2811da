/*
 * For libFuzzer, in the targets that read lines of JSON. Nearly every change of a byte breaks the
 * syntax, so most of the time this changes a value instead.
 */
#include <jansson.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "gsad/util/macros.h"
#include "gsad/util/random.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed);

static json_t *odd_value(struct random *random)
{
	static const char *const values[] = {
		"null",
		"true",
		"false",
		"0",
		"1",
		"-1",
		"256",
		"65536",
		"4294967296",
		"9223372036854775807",
		"-9223372036854775808",
		"1e300",
		"\"\"",
		"\"\\u001b[2J\\n\\\"\"",
		"[]",
		"[null]",
		"{}",
		"[{}]",
	};

	return json_loads(values[random_below(random, ARRAY_SIZE(values))], JSON_DECODE_ANY, NULL);
}

static json_t *changed_string(const json_t *string)
{
	char text[256];
	size_t length = MIN(json_string_length(string), sizeof(text));

	memcpy(text, json_string_value(string), length);
	return json_stringn(text, LLVMFuzzerMutate((uint8_t *)text, length, sizeof(text)));
}

/* Returns a new reference to what takes the place of @value, or NULL for nothing. */
/* NOLINTNEXTLINE(misc-no-recursion): jansson limits the depth */
static json_t *change(json_t *value, struct random *random)
{
	size_t count = json_array_size(value) + json_object_size(value);
	size_t index = count ? random_below(random, count) : 0;
	json_t *member;

	if (!random_below(random, count ? 16 : 2))
		return random_below(random, 4) ? odd_value(random) : NULL;
	if (json_is_string(value))
		return changed_string(value);
	if (json_is_integer(value))
		return json_integer(
			(json_int_t)random_below(random, BIT(random_below(random, 63))));
	if (json_array_size(value)) {
		member = json_deep_copy(json_array_get(value, index));
		if (random_below(random, 4))
			json_array_remove(value, index);
		json_array_insert_new(value, index, change(member, random));
		json_decref(member);
	} else if (count) {
		void *at = json_object_iter(value);

		while (index--)
			at = json_object_iter_next(value, at);
		member = change(json_object_iter_value(at), random);
		if (json_object_iter_set_new(value, at, member))
			json_object_del(value, json_object_iter_key(at));
	}
	return json_incref(value);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	struct random random = { seed };
	size_t start = size ? random_below(&random, size) : 0, length = 0, end;
	json_t *line, *changed = NULL;
	json_error_t error;
	char *text;

	while (start && data[start - 1] != '\n')
		start--;
	line = json_loadb((char *)data + start, size - start, JSON_DISABLE_EOF_CHECK, &error);
	if (line && random_below(&random, 4))
		changed = change(line, &random);
	text = json_dumps(changed, JSON_COMPACT);
	end = start + error.position;
	if (text && size - (end - start) + strlen(text) <= max_size) {
		length = strlen(text);
		memmove(data + start + length, data + end, size - end);
		memcpy(data + start, text, length);
	}
	free(text);
	json_decref(changed);
	json_decref(line);
	return length ? size - (end - start) + length : LLVMFuzzerMutate(data, size, max_size);
}
