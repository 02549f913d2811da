/* Steps through a line. Each take_* skips blanks, and moves on only if it finds what it wants. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define BLANKS " \t"

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* 16 for anything but a hexadecimal digit. */
static inline unsigned int digit_value(char c)
{
	if (is_digit(c))
		return c - '0';
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : 16;
}

static inline char *skip_blanks(char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

static inline bool take_char(char **text, char wanted)
{
	char *at = skip_blanks(*text);

	if (*at != wanted)
		return false;
	*text = at + 1;
	return true;
}

/* @word is lower-case letters, and matches any case. A digit may follow at once: "Switch41". */
static inline bool take_word(char **text, const char *word)
{
	char *at = skip_blanks(*text);

	for (; *word; word++, at++) {
		if ((*at | 0x20) != *word)
			return false;
	}
	if (is_letter(*at))
		return false;
	*text = at;
	return true;
}

/* In @base, or hexadecimal after 0x. A number too large for 64 bits is none. */
static inline bool take_number(char **text, unsigned int base, uint64_t *value)
{
	char *at = skip_blanks(*text);
	uint64_t number = 0;

	if (at[0] == '0' && (at[1] | 0x20) == 'x') {
		base = 16;
		at += 2;
	}
	if (digit_value(*at) >= base)
		return false;
	for (; digit_value(*at) < base; at++) {
		if (__builtin_mul_overflow(number, base, &number) ||
		    __builtin_add_overflow(number, digit_value(*at), &number))
			return false;
	}
	*value = number;
	*text = at;
	return true;
}

/* Ends the string in place. */
static inline bool take_quoted(char **text, char **string)
{
	char *at = *text, *end;

	if (!take_char(&at, '"'))
		return false;
	end = strchr(at, '"');
	if (!end)
		return false;
	*end = '\0';
	*string = at;
	*text = end + 1;
	return true;
}

/* Nothing is left but a comment. */
static inline bool at_end(char *text)
{
	text = skip_blanks(text);
	return !*text || *text == '#';
}
