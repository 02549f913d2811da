#include "gsad/util/parse.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "gsad/util/macros.h"
#include "gsad/util/time.h"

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

int parse_duration(const char *text, uint64_t *nanoseconds)
{
	static const struct {
		const char *name;
		uint64_t length;
	} units[] = {
		{ "ns", 1 },	 { "us", MICROSECOND }, { "ms", MILLISECOND },
		{ "s", SECOND }, { "m", 60 * SECOND },	{ "h", 3600 * SECOND },
	};
	double number;
	const char *unit = split_unit(text, &number);

	for (size_t i = 0; unit && i < ARRAY_SIZE(units); i++) {
		if (strcasecmp(unit, units[i].name) != 0 && (*unit || number != 0))
			continue;
		number *= (double)units[i].length;
		if (number > (double)MAX_DURATION)
			return -ERANGE;
		*nanoseconds = (uint64_t)number;
		return 0;
	}
	return -EINVAL;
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
