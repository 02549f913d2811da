#include "gsad/io/json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "gsad/io/clock.h"
#include "gsad/util/escape.h"
#include "gsad/util/macros.h"

json_t *json_identifier(uint64_t value)
{
	return json_sprintf("0x%016" PRIx64, value);
}

json_t *json_text(const char *text, size_t length)
{
	size_t size = ESCAPED_SIZE(strnlen(text, length));
	char *escaped = malloc(size);
	json_t *value = escaped ? json_string(escape_text(escaped, size, text, length)) : NULL;

	free(escaped);
	return value;
}

json_t *json_time(uint64_t time)
{
	char text[sizeof("1970-01-01T00:00:00")];
	time_t seconds = (time_t)(time / SECOND);
	struct tm utc;

	if (!gmtime_r(&seconds, &utc) || !strftime(text, sizeof(text), "%FT%T", &utc))
		return json_null();
	return json_sprintf("%s.%06" PRIu64 "Z", text, time % SECOND / MICROSECOND);
}

json_t *json_now(void)
{
	return json_time(wall_clock());
}

json_t *json_count(uint64_t value)
{
	return json_integer((json_int_t)MIN(value, INT64_MAX));
}

json_t *json_link_rate(struct link_rate rate)
{
	char name[LINK_RATE_NAME_SIZE];

	return rate.width ? json_string(link_rate_name(rate, name)) : json_null();
}

/* The traffic comes first. */
json_t *counts_json(const struct counts *counts)
{
	json_t *object = json_object(), *saturated = json_array();

	for (unsigned int i = 0; i < MAIN_COUNTERS; i++) {
		enum counter counter = (COUNTER_XMIT_DATA + i) % MAIN_COUNTERS;
		const char *name = counter_table[counter].name;
		uint64_t value = counts_shown(counts, counter);

		json_object_set_new(object, name,
				    counts->present & BIT(counter) ? json_count(value)
								   : json_null());
		if (counts->saturated & BIT(counter) || value > INT64_MAX)
			json_array_append_new(saturated, json_string(name));
	}
	json_object_set_new(object, "saturated", saturated);
	return object;
}

json_t *json_finding(const struct finding *finding)
{
	char key[FINDING_KEY_SIZE];
	const struct json_member members[] = {
		{ "check", json_string(finding->check) },
		{ "severity", json_string(severity_name(finding->severity)) },
		{ "blame", json_string(blame_name(finding->blame)) },
		{ "key", json_text(finding_key(finding, key), sizeof(key)) },
		{ "counter", finding->counter ? json_string(finding->counter) : NULL },
		{ "text", json_text(finding->text, SIZE_MAX) },
		{ "advice", finding->advice ? json_text(finding->advice, SIZE_MAX) : NULL },
	};

	return json_from(members);
}

json_t *json_from_members(const struct json_member *members, size_t count)
{
	json_t *object = json_object();

	for (size_t i = 0; i < count; i++)
		json_object_set_new(object, members[i].name, members[i].value);
	return object;
}

json_t *json_merge(json_t *object, json_t *more)
{
	json_object_update(object, more);
	json_decref(more);
	return object;
}

const char *json_string_at(const json_t *object, const char *key)
{
	const char *value = json_string_value(json_object_get(object, key));

	return value ? value : "";
}

long long json_integer_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}
