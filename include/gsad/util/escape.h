/* Text from the fabric or a file, made safe to show. */
#pragma once

#include <stddef.h>

/* Room for the escaped form of @length bytes. */
#define ESCAPED_SIZE(length) (4 * (length) + 1)

/*
 * Copies @text, which ends at a NUL or after @length bytes, to @out. Control characters, marks
 * that reorder or break a line, and bytes that are not UTF-8 become \xNN. The result is valid
 * UTF-8 on one line, fit for a terminal, a log or a JSON string; escaping it again changes
 * nothing. Returns @out, cut short if @size is too small.
 */
char *escape_text(char *out, size_t size, const char *text, size_t length);

/* Also escapes the characters in @special, and whatever unescape_text() would not give back. */
char *escape_exactly(char *out, size_t size, const char *text, size_t length, const char *special);

/* Turns each \xNN but \x00 back into its byte, in place. Returns @text. */
char *unescape_text(char *text);
