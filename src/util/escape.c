#include "gsad/util/escape.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_harmless(uint32_t code)
{
	static const uint32_t harmful[][2] = {
		{ 0x00, 0x1f },		  /* controls */
		{ 0x7f, 0x9f },		  /* more controls */
		{ 0x2028, 0x202e },	  /* line breaks and direction overrides */
		{ 0x2066, 0x2069 },	  /* direction isolates */
		{ 0xd800, 0xdfff },	  /* surrogates */
		{ 0x110000, UINT32_MAX }, /* beyond Unicode */
	};

	for (size_t i = 0; i < sizeof(harmful) / sizeof(harmful[0]); i++)
		if (code >= harmful[i][0] && code <= harmful[i][1])
			return false;
	return true;
}

/* The length of the character at @text, or 0 if it may not be shown. */
static size_t harmless_length(const uint8_t *text, size_t available)
{
	static const uint32_t shortest_form[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint32_t code = text[0];
	size_t length;

	if (code < 0x80)
		return is_harmless(code);
	if (code < 0xc0 || code >= 0xf8)
		return 0;

	length = 2 + (code >= 0xe0) + (code >= 0xf0);
	if (length > available)
		return 0;
	code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	return code >= shortest_form[length] && is_harmless(code) ? length : 0;
}

static bool is_special(const uint8_t *text, size_t available, const char *special)
{
	return special && (strchr(special, *text) || (available > 1 && !memcmp(text, "\\x", 2)));
}

char *escape_exactly(char *out, size_t size, const char *text, size_t length, const char *special)
{
	const uint8_t *in = (const uint8_t *)text;
	const uint8_t *end = in + strnlen(text, length);
	size_t used = 0;

	while (in < end) {
		size_t left = (size_t)(end - in);
		size_t n = is_special(in, left, special) ? 0 : harmless_length(in, left);

		if (used + (n ? n : strlen("\\xNN")) >= size)
			break;
		if (n) {
			memcpy(out + used, in, n);
			used += n;
			in += n;
		} else {
			used += (size_t)snprintf(out + used, size - used, "\\x%02x", *in++);
		}
	}
	out[used] = '\0';
	return out;
}

char *escape_text(char *out, size_t size, const char *text, size_t length)
{
	return escape_exactly(out, size, text, length, NULL);
}

char *unescape_text(char *text)
{
	char *out = text;

	for (const char *in = text; *in; out++) {
		unsigned long byte = 0;

		if (in[0] == '\\' && in[1] == 'x' && isxdigit((uint8_t)in[2]) &&
		    isxdigit((uint8_t)in[3]))
			byte = strtoul((char[]){ in[2], in[3], '\0' }, NULL, 16);
		*out = (char)(byte ? byte : (uint8_t)*in);
		in += byte ? strlen("\\xNN") : 1;
	}
	*out = '\0';
	return text;
}
