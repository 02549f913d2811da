#include "gsad/io/moment.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "gsad/util/macros.h"
#include "gsad/util/parse.h"
#include "gsad/util/time.h"

#define LAST_SECOND (INT64_MAX / SECOND)

static int parse_age(const char *text, uint64_t now, uint64_t *moment)
{
	const char *start = text + (*text == '-'), *ago = strstr(start, " ago");
	size_t length = ago && !strcmp(ago, " ago") ? (size_t)(ago - start) : strlen(start);
	char duration[64];
	uint64_t age;

	if (length >= sizeof(duration))
		return -EINVAL;
	snprintf(duration, sizeof(duration), "%.*s", (int)length, start);
	if (parse_duration(duration, &age))
		return -EINVAL;
	*moment = now - MIN(age, now);
	return 0;
}

/* Leaves *@text and @time as they are, unless all of @format fits. */
static bool take(const char **text, const char *format, struct tm *time)
{
	struct tm read = *time;
	const char *rest = strptime(*text, format, &read);

	if (rest) {
		*text = rest;
		*time = read;
	}
	return rest;
}

static bool take_day(const char **text, struct tm *time)
{
	if (take(text, "yesterday", time)) {
		time->tm_mday--;
		return true;
	}
	return take(text, "today", time) || take(text, "%Y-%m-%d", time);
}

static uint64_t take_fraction(const char **text)
{
	uint64_t fraction = 0, unit = SECOND;

	if (**text == '.')
		while (isdigit((unsigned char)*++*text))
			fraction += (uint64_t)(**text - '0') * (unit /= 10);
	return fraction;
}

static time_t seconds_of(struct tm time, bool zoned)
{
	long offset = time.tm_gmtoff;

	time.tm_isdst = -1;
	return zoned ? timegm(&time) - offset : mktime(&time);
}

static int parse_calendar(const char *text, uint64_t now, uint64_t *moment)
{
	time_t today = (time_t)(now / SECOND), seconds;
	struct tm time = { 0 };
	bool dated, timed, zoned;
	uint64_t fraction;

	localtime_r(&today, &time);
	time.tm_hour = time.tm_min = time.tm_sec = 0;
	time.tm_gmtoff = 0;
	dated = take_day(&text, &time);
	text += dated && *text == 'T';
	timed = take(&text, " %H:%M:%S", &time) || take(&text, " %H:%M", &time);
	fraction = timed ? take_fraction(&text) : 0;
	zoned = timed && (take(&text, "Z", &time) || take(&text, " UTC", &time) ||
			  take(&text, " %z", &time));
	if (*text || (!dated && !timed))
		return -EINVAL;
	if (!dated && seconds_of(time, zoned) > today)
		time.tm_mday--;
	seconds = seconds_of(time, zoned);
	*moment = MIN((uint64_t)MAX(seconds, 0), LAST_SECOND) * SECOND + fraction;
	return 0;
}

int moment_parse(const char *text, uint64_t now, uint64_t *moment)
{
	uint64_t seconds;

	if (*text == '@' && !parse_number(text + 1, LAST_SECOND, &seconds)) {
		*moment = seconds * SECOND;
		return 0;
	}
	if (!strcmp(text, "now"))
		return parse_age("0", now, moment);
	return parse_calendar(text, now, moment) ? parse_age(text, now, moment) : 0;
}
