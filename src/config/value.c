/* Reads and writes each type of value in gsa.conf. */
#include "options.h"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>

#include "gsad/util/parse.h"
#include "gsad/util/time.h"
#include "gsad/wire/rate.h"

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-." DIGITS
#define WILDCARDS "*?[]!"
#define PATTERN_SEPARATORS ", \t"
#define MAX_GBPS 100000

static const char *const level_names[] = {
	[LOG_ERR] = "error", [LOG_WARNING] = "warning", [LOG_NOTICE] = "notice",
	[LOG_INFO] = "info", [LOG_DEBUG] = "debug",
};

static const char *const series_names[] = {
	[SERIES_ALL] = "all",
	[SERIES_COMPACT] = "compact",
	[SERIES_SUMMARY] = "summary",
};

bool port_pattern_valid(const char *pattern, size_t length)
{
	size_t name = strspn(pattern, NAME_CHARACTERS WILDCARDS);

	if (!name || length >= CONFIG_PORT_NAME_SIZE)
		return false;
	if (name >= length)
		return true;
	return pattern[name] == '/' && name + 1 < length && pattern[name + 1] != '0' &&
	       name + 1 + strspn(pattern + name + 1, DIGITS WILDCARDS "-") >= length;
}

bool port_pattern_matches(const char *pattern, size_t length, const char *port)
{
	char whole[CONFIG_PORT_NAME_SIZE + sizeof("/*")];

	/* A pattern matches itself, so that its section can be checked like a port. */
	if (!strncmp(pattern, port, length) && !port[length])
		return true;
	snprintf(whole, sizeof(whole), "%.*s%s", (int)length, pattern,
		 memchr(pattern, '/', length) ? "" : "/*");
	return !fnmatch(whole, port, FNM_CASEFOLD);
}

size_t next_in_list(const char **list)
{
	*list += strspn(*list, PATTERN_SEPARATORS);
	return strcspn(*list, PATTERN_SEPARATORS);
}

bool port_patterns_match(const char *patterns, const char *port)
{
	for (size_t length; (length = next_in_list(&patterns)); patterns += length) {
		if (port_pattern_matches(patterns, length, port))
			return true;
	}
	return false;
}

static bool patterns_valid(const char *patterns)
{
	for (size_t length; (length = next_in_list(&patterns)); patterns += length) {
		if (!port_pattern_valid(patterns, length))
			return false;
	}
	return true;
}

static bool address_valid(const char *text)
{
	struct in6_addr address;

	return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

/* A bare number is seconds. */
static int parse_seconds(const char *text, uint64_t *duration)
{
	char with_unit[DURATION_NAME_SIZE];

	if (!parse_duration(text, duration))
		return 0;
	if (text[strspn(text, DIGITS ".")] || strlen(text) + sizeof("s") > sizeof(with_unit))
		return -EINVAL;
	snprintf(with_unit, sizeof(with_unit), "%ss", text);
	return parse_duration(with_unit, duration);
}

/* Ethernet ports have no InfiniBand speed, so Gb/s will do as well. */
static int parse_gbps(const char *text, uint64_t *mbps)
{
	static const char *const units[] = { "",       "G",    "Gb",   "GbE",	"Gb/s",
					     "Gb/sec", "Gbps", "Gbit", "Gbit/s" };
	char *unit;
	double gbps = strtod(text, &unit);

	if (unit == text || unit != text + strspn(text, DIGITS ".") || gbps > MAX_GBPS)
		return -EINVAL;
	*mbps = (uint64_t)(gbps * 1000 + 0.5); /* NOLINT(bugprone-incorrect-roundings) */
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!strcasecmp(unit + strspn(unit, " "), units[i]))
			return 0;
	}
	return -EINVAL;
}

static int parse_rate(const char *text, uint64_t *mbps)
{
	char name[2 * LINK_RATE_NAME_SIZE];
	struct link_rate rate;
	int end = 0;

	*mbps = strcasecmp(text, "any") ? EXPECT_BEST_RATE : EXPECT_ANY_RATE;
	if (!strcasecmp(text, "any") || !strcasecmp(text, "best"))
		return 0;
	/* As sysfs and ibstatus have it: "200 Gb/sec (4X HDR)". */
	if (sscanf(text, "%*[0-9.] Gb/sec (%17[^)])%n", name, &end) == 1 && end && !text[end])
		text = name;
	if (link_rate_parse(text, &rate))
		return parse_gbps(text, mbps);
	*mbps = link_rate_mbps(rate);
	return 0;
}

static bool parse_threshold(const char *text, uint64_t *threshold)
{
	*threshold = strcasecmp(text, "off") ? THRESHOLD_DEFAULT : THRESHOLD_OFF;
	if (!strcasecmp(text, "off") || !strcasecmp(text, "default"))
		return true;
	return !parse_number(text, UINT32_MAX, threshold) && *threshold;
}

static int parse_word(const char *text, const char *const *words, size_t count, uint64_t *index)
{
	for (*index = 0; *index < count; ++*index) {
		if (words[*index] && !strcasecmp(text, words[*index]))
			return 0;
	}
	return -EINVAL;
}

static bool value_valid(const struct config_option *option, const char *text, uint64_t *value)
{
	bool truth;

	switch (option->type) {
	case OPTION_BOOL:
		if (parse_bool(text, &truth))
			return false;
		*value = truth;
		return true;
	case OPTION_NUMBER:
	case OPTION_KEY:
		return !parse_number(text, option->max, value) && *value >= option->min;
	case OPTION_DURATION:
		return !parse_seconds(text, value) && *value >= option->min &&
		       *value <= option->max;
	case OPTION_RATE:
		return !parse_rate(text, value);
	case OPTION_THRESHOLD:
		return parse_threshold(text, value);
	case OPTION_LEVEL:
		return !parse_word(text, level_names, ARRAY_SIZE(level_names), value);
	case OPTION_SERIES:
		return !parse_word(text, series_names, ARRAY_SIZE(series_names), value);
	case OPTION_NAME:
		return *text && !text[strspn(text, NAME_CHARACTERS)];
	case OPTION_ADDRESS:
		return address_valid(text);
	case OPTION_PATTERNS:
		return patterns_valid(text);
	}
	return false;
}

static void describe_type(const struct config_option *option, struct error *words)
{
	static const char *const fixed[] = {
		[OPTION_BOOL] = "yes or no",
		[OPTION_KEY] = "a number of up to 64 bits",
		[OPTION_RATE] = "best, any, a rate such as 4xHDR or HDR100, or a number of Gb/s",
		[OPTION_THRESHOLD] = "default, off, or a number from 1 to 4294967295",
		[OPTION_LEVEL] = "error, warning, notice, info or debug",
		[OPTION_SERIES] = "all, compact or summary",
		[OPTION_NAME] = "a name of letters, digits and _-.",
		[OPTION_ADDRESS] = "a numeric IPv4 or IPv6 address",
		[OPTION_PATTERNS] = "a list of ports such as mlx5_0/1, mlx5_*/2 or mlx4_0",
	};
	char min[DURATION_NAME_SIZE], max[DURATION_NAME_SIZE];

	if (option->type == OPTION_NUMBER)
		error_format(words, "a number from %" PRIu64 " to %" PRIu64, option->min,
			     option->max);
	else if (option->type == OPTION_DURATION)
		error_format(words, "a time from %s to %s", duration_name(option->min, min),
			     duration_name(option->max, max));
	else
		error_format(words, "%s", fixed[option->type]);
}

int option_parse(const struct config_option *option, const char *text, uint64_t *value,
		 struct error *error)
{
	*value = 0;
	if (option_is_text(option) && strlen(text) >= option->size)
		return error_set(error, EINVAL, "%s is over the limit of %zu characters",
				 option->key, option->size - 1);
	if (value_valid(option, text, value))
		return 0;
	describe_type(option, error);
	if (option->type == OPTION_KEY)
		return error_set(error, EINVAL, "%s must be %s", option->key, error->text);
	return error_set(error, EINVAL, "%s must be %s, not \"%.80s\"", option->key, error->text,
			 text);
}

int option_set(const struct config_option *option, struct config *config, const char *text,
	       struct error *error)
{
	char *field = (char *)config + option->offset;
	uint64_t value;
	int status = option_parse(option, text, &value, error);

	if (status)
		return status;
	if (option_is_text(option))
		strncpy(field, text, option->size); /* pads, so that fields compare as bytes */
	else
		option_store(option, field, value);
	return 0;
}

uint64_t option_load(const struct config_option *option, const void *field)
{
	if (option->type == OPTION_BOOL)
		return *(const bool *)field;
	if (option->size == sizeof(uint32_t))
		return *(const uint32_t *)field;
	return *(const uint64_t *)field;
}

void option_store(const struct config_option *option, void *field, uint64_t value)
{
	if (option->type == OPTION_BOOL)
		*(bool *)field = value;
	else if (option->size == sizeof(uint32_t))
		*(uint32_t *)field = (uint32_t)value;
	else
		*(uint64_t *)field = value;
}

void option_print(const struct config_option *option, uint64_t value, FILE *out)
{
	char name[DURATION_NAME_SIZE];

	fprintf(out, "%s = ", option->key);
	if (option->type == OPTION_BOOL)
		fprintf(out, "%s\n", value ? "yes" : "no");
	else if (option->type == OPTION_KEY)
		fprintf(out, "(hidden)\n");
	else if (option->type == OPTION_DURATION)
		fprintf(out, "%s\n", duration_name(value, name));
	else if (option->type == OPTION_RATE &&
		 (value == EXPECT_ANY_RATE || value == EXPECT_BEST_RATE))
		fprintf(out, "%s\n", value == EXPECT_ANY_RATE ? "any" : "best");
	else if (option->type == OPTION_THRESHOLD &&
		 (value == THRESHOLD_DEFAULT || value == THRESHOLD_OFF))
		fprintf(out, "%s\n", value == THRESHOLD_OFF ? "off" : "default");
	else if (option->type == OPTION_RATE)
		fprintf(out, "%.9g Gb/s\n", (double)value / 1000);
	else if (option->type == OPTION_LEVEL)
		fprintf(out, "%s\n", level_names[value]);
	else if (option->type == OPTION_SERIES)
		fprintf(out, "%s\n", series_names[value]);
	else
		fprintf(out, "%" PRIu64 "\n", value);
}
