/* Reads a fuzzer's input as text. */
#pragma once

#include <string.h>

#include "fuzz/fuzz.h"

/* Up to its first NUL, in a block of just that size, so that ASan sees a read past the end. */
static inline char *text_of(const uint8_t *data, size_t size)
{
	char *text = strndup(size ? (const char *)data : "", size);

	require(text);
	return text;
}

/* Takes the first line off the input. The caller frees it. */
static inline char *take_line(const uint8_t **data, size_t *size)
{
	const uint8_t *end = *size ? memchr(*data, '\n', *size) : NULL;
	size_t length = end ? (size_t)(end - *data) : *size;
	char *line = text_of(*data, length);

	*data += length + !!end;
	*size -= length + !!end;
	return line;
}
