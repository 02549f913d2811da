#include "review.h"

#include <string.h>
#include <syslog.h>

#include "gsad/io/textfile.h"
#include "gsad/util/parse.h"

#define FIELD(name) offsetof(struct config, name)

static size_t option_at(size_t offset)
{
	size_t index = 0;

	while (config_options[index].offset != offset)
		index++;
	return index;
}

/* Of two options that disagree, the one that was set last is the one to mend. */
static struct origin later_origin(const struct config_draft *draft, size_t a, size_t b)
{
	struct origin first = draft->option_origins[option_at(a)];
	struct origin second = draft->option_origins[option_at(b)];

	return first.order > second.order ? first : second;
}

/* @port_line is NULL for [gsa] itself. */
static int check_buffers(const struct config_draft *draft, const struct gsa_settings *gsa,
			 const struct origin *port_line, struct error *error)
{
	struct origin origin;
	size_t other;

	if (gsa->reserve_per_port > gsa->buffers_per_port) {
		other = FIELD(gsa.reserve_per_port);
		error_format(error,
			     "MinBuffersToPostPerPort (%u) exceeds PreAllocRecvBuffersPerPort (%u)",
			     gsa->reserve_per_port, gsa->buffers_per_port);
	} else if (gsa->buffers_per_port > gsa->max_buffers) {
		other = FIELD(gsa.max_buffers);
		error_format(error, "PreAllocRecvBuffersPerPort (%u) exceeds MaxRecvBuffers (%u)",
			     gsa->buffers_per_port, gsa->max_buffers);
	} else {
		return 0;
	}
	origin = port_line ? *port_line : later_origin(draft, other, FIELD(gsa.buffers_per_port));
	return textfile_blame(origin.file, origin.line, -EINVAL, error);
}

static int check_port_buffers(const struct config_draft *draft, struct error *error)
{
	const struct config *config = &draft->config;
	int err = 0;

	for (uint32_t i = config->override_count; !err && i--;) {
		size_t offset = config_options[config->overrides[i].option].offset;
		struct config_port settings;

		if (offset != FIELD(gsa.reserve_per_port) && offset != FIELD(gsa.buffers_per_port))
			continue;
		config_overlay(config, config->overrides[i].port, &settings);
		err = check_buffers(draft, &settings.gsa, &draft->override_origins[i], error);
	}
	return err;
}

static void doubt_window(const struct config_draft *draft, const struct config_option *option,
			 uint64_t window, struct origin origin)
{
	char given[DURATION_NAME_SIZE], interval[DURATION_NAME_SIZE];

	if (option->flags & OPTION_WINDOW && window < draft->config.health.interval)
		draft_remark(
			draft, LOG_WARNING, origin,
			"%s (%s) is shorter than Interval (%s), so it never spans two readings",
			option->key, duration_name(window, given),
			duration_name(draft->config.health.interval, interval));
}

static bool fits_a_port(const char *pattern, size_t pattern_length, const char *ports)
{
	char port[CONFIG_PORT_NAME_SIZE];

	for (size_t length; (length = next_in_list(&ports)); ports += length) {
		snprintf(port, sizeof(port), "%.*s", (int)length, ports);
		if (port_pattern_matches(pattern, pattern_length, port))
			return true;
	}
	return false;
}

static void doubt_patterns(const struct config_draft *draft, const char *patterns,
			   struct origin origin)
{
	const char *ports = draft->source->ports;

	for (size_t length; ports && (length = next_in_list(&patterns)); patterns += length)
		if (strncmp(patterns, "*", length) != 0 && !fits_a_port(patterns, length, ports))
			draft_remark(draft, LOG_WARNING, origin,
				     "%.*s fits no port; this host has %s", (int)length, patterns,
				     *ports ? ports : "none so far");
}

static void doubt_options(const struct config_draft *draft)
{
	for (size_t i = 0; i < config_option_count; i++) {
		const struct config_option *option = &config_options[i];
		const char *field = (const char *)&draft->config + option->offset;

		if (option->type == OPTION_PATTERNS)
			doubt_patterns(draft, field, draft->option_origins[i]);
		else if (option->type == OPTION_DURATION)
			doubt_window(draft, option, option_load(option, field),
				     later_origin(draft, option->offset, FIELD(health.interval)));
	}
}

static void doubt_overrides(const struct config_draft *draft)
{
	const struct config_override *overrides = draft->config.overrides;

	for (uint32_t i = 0; i < draft->config.override_count; i++) {
		if (!i || strcmp(overrides[i].port, overrides[i - 1].port) != 0)
			doubt_patterns(draft, overrides[i].port, draft->override_origins[i]);
		doubt_window(draft, &config_options[overrides[i].option], overrides[i].value,
			     draft->override_origins[i]);
	}
}

int config_review(const struct config_draft *draft, struct error *error)
{
	int err = check_buffers(draft, &draft->config.gsa, NULL, error)
			  ?: check_port_buffers(draft, error);

	if (err)
		return err;
	doubt_options(draft);
	doubt_overrides(draft);
	return 0;
}
