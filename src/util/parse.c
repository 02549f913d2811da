#include "gsad/util/parse.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "gsad/util/macros.h"
#include "gsad/util/time.h"

#define GUID_DIGITS 16
/* Long enough for any use, and short enough to add to a time. */
#define MAX_DURATION (366 * 24 * 3600 * SECOND)

int parse_number(const char *text, uint64_t max, uint64_t *value)
{
	bool hex = !strncasecmp(text, "0x", 2);
	const char *digits = hex ? text + 2 : text;
	uint64_t number;

	if (!*digits || digits[strspn(digits, hex ? "0123456789abcdefABCDEF" : "0123456789")])
		return -EINVAL;
	errno = 0;
	number = strtoull(digits, NULL, hex ? 16 : 10);
	if (errno || number > max)
		return -ERANGE;
	*value = number;
	return 0;
}

int parse_guid(const char *text, uint64_t *guid)
{
	const char *next = *text && strchr("HSR", *text) && text[1] == '-' ? text + 2 : text;
	char digits[sizeof("0x") + GUID_DIGITS] = "0x";
	size_t count = 0;

	for (; *next && count <= GUID_DIGITS; next++)
		if (*next != ':' && count++ < GUID_DIGITS)
			digits[1 + count] = *next;
	if (count == GUID_DIGITS && !parse_number(digits, UINT64_MAX, guid))
		return 0;
	return parse_number(text, UINT64_MAX, guid);
}

int parse_bool(const char *text, bool *value)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(text, words[i])) {
			*value = i % 2;
			return 0;
		}
	}
	return -EINVAL;
}

/* Reads a plain decimal number, and returns the unit after it, or NULL if there is no number. */
static const char *split_unit(const char *text, double *number)
{
	char *end;

	*number = strtod(text, &end);
	if (end == text || end != text + strspn(text, "0123456789."))
		return NULL;
	return end + strspn(end, " ");
}

/* 0 if the @length letters at @name are no unit. */
static uint64_t unit_length(const char *name, size_t length)
{
	static const struct {
		uint64_t length;
		const char *names[5];
	} units[] = {
		{ 1, { "ns" } },
		{ MICROSECOND, { "us", "usec" } },
		{ MILLISECOND, { "ms", "msec" } },
		{ SECOND, { "s", "sec", "secs", "second", "seconds" } },
		{ 60 * SECOND, { "m", "min", "mins", "minute", "minutes" } },
		{ 3600 * SECOND, { "h", "hr", "hrs", "hour", "hours" } },
		{ 24 * 3600 * SECOND, { "d", "day", "days" } },
		{ 7 * 24 * 3600 * SECOND, { "w", "week", "weeks" } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		for (size_t j = 0; j < ARRAY_SIZE(units[i].names) && units[i].names[j]; j++)
			if (!strncasecmp(name, units[i].names[j], length) &&
			    !units[i].names[j][length])
				return units[i].length;
	return 0;
}

int parse_duration(const char *text, uint64_t *nanoseconds)
{
	double total = 0, number;

	do {
		const char *unit = split_unit(text, &number);
		size_t letters = unit ? strcspn(unit, " .0123456789") : 0;
		uint64_t length = unit_length(unit ?: "", letters);

		if (!unit || (!length && (*unit || number != 0)))
			return -EINVAL;
		total += number * (double)length;
		text = unit + letters + strspn(unit + letters, " ");
	} while (*text);
	if (total > (double)MAX_DURATION)
		return -ERANGE;
	*nanoseconds = (uint64_t)total;
	return 0;
}

char *duration_name(uint64_t duration, char name[static DURATION_NAME_SIZE])
{
	static const struct {
		const char *name;
		uint64_t length;
	} units[] = {
		{ "h", 3600 * SECOND }, { "m", 60 * SECOND },  { "s", SECOND },
		{ "ms", MILLISECOND },	{ "us", MICROSECOND }, { "ns", 1 },
	};
	size_t i = 0;

	while (duration % units[i].length)
		i++;
	snprintf(name, DURATION_NAME_SIZE, "%" PRIu64 "%s", duration / units[i].length,
		 units[i].name);
	return name;
}

int parse_percentage(const char *text, double *fraction)
{
	double number;
	const char *unit = split_unit(text, &number);

	if (!unit || (*unit && strcmp(unit, "%") != 0))
		return -EINVAL;
	if (number > 100)
		return -ERANGE;
	*fraction = number / 100;
	return 0;
}
