#include "gsad/health/health.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "gsad/util/saturate.h"
#include "gsad/util/time.h"

#define MINUTE (60 * SECOND)
#define SPAN_SIZE 32
#define MBPS_PER_GBPS 1000.0

struct verdict {
	const struct health *health;
	uint64_t now;
	struct health_finding *findings;
	size_t count;
};

const char *health_check_name(enum health_check check)
{
	static const char *const names[CHECK_COUNT] = {
		[CHECK_STATE] = "state",     [CHECK_FLAPS] = "flaps",	[CHECK_RATE] = "rate",
		[CHECK_MANAGER] = "manager", [CHECK_ERRORS] = "errors",
	};

	return names[check];
}

static uint64_t rise_between(uint64_t before, uint64_t after)
{
	return after >= before ? after - before : after;
}

static void record_downs(struct health *health, uint64_t now)
{
	uint64_t downs = MAX(health->downs_seen, health->downs_counted);

	for (uint64_t i = 0; i < MIN(downs - health->downs, HEALTH_MAX_FLAPS); i++)
		health->down_times[(downs - 1 - i) % HEALTH_MAX_FLAPS] = now;
	health->downs = downs;
}

void health_note_state(struct health *health, enum port_state state, uint64_t now)
{
	health->downs_seen += health->state == PORT_ACTIVE && state != PORT_ACTIVE;
	health->state = state;
	record_downs(health, now);
}

void health_note_downs(struct health *health, uint64_t value, uint64_t ceiling, uint64_t now)
{
	if (health->has_down_counter)
		health->downs_counted = saturating_add(health->downs_counted,
						       rise_between(health->down_counter, value));
	health->has_down_counter = true;
	health->down_counter = value;
	record_downs(health, now);
	/* Both have now had their say, so neither may hide the other's next. */
	if (value >= ceiling)
		health->downs_seen = health->downs;
	health->downs_counted = health->downs;
}

static void record_rise(struct health_counter *counter, uint64_t amount, uint64_t window,
			uint64_t now)
{
	struct health_rise *rise = &counter->rises[counter->newest];

	if (!rise->amount || now - rise->first >= DIV_ROUND_UP(window, HEALTH_WINDOW_PARTS)) {
		counter->newest = (uint8_t)((counter->newest + 1U) % ARRAY_SIZE(counter->rises));
		rise = &counter->rises[counter->newest];
		*rise = (struct health_rise){ .first = now };
	}
	rise->amount = saturating_add(rise->amount, amount);
	rise->last = now;
	counter->total = saturating_add(counter->total, amount);
}

void health_note_errors(struct health *health, const char *name, uint64_t value, uint64_t ceiling,
			uint64_t now)
{
	struct health_counter *counter;
	size_t i = 0;

	while (i < health->counter_count && strcmp(health->counters[i].name, name) != 0)
		i++;
	if (i == HEALTH_MAX_COUNTERS)
		return;
	counter = &health->counters[i];
	if (i == health->counter_count) {
		health->counter_count++;
		counter->name = name;
	} else if (rise_between(counter->value, value)) {
		record_rise(counter, rise_between(counter->value, value),
			    health->limits.error_window, now);
	}
	counter->value = value;
	counter->saturated = value >= ceiling;
}

static PRINTF(3, 4) struct health_finding *find(struct verdict *verdict, enum health_check check,
						const char *format, ...)
{
	struct health_finding *finding = &verdict->findings[verdict->count++];
	va_list arguments;

	*finding = (struct health_finding){ .check = check, .id = check };
	va_start(arguments, format);
	vsnprintf(finding->text, sizeof(finding->text), format, arguments);
	va_end(arguments);
	return finding;
}

static const char *span_text(uint64_t span, char text[static SPAN_SIZE])
{
	if (span % MINUTE)
		snprintf(text, SPAN_SIZE, "%gs", (double)span / SECOND);
	else
		snprintf(text, SPAN_SIZE, "%" PRIu64 "m", span / MINUTE);
	return text;
}

static void check_state(struct verdict *verdict)
{
	const struct health *health = verdict->health;

	if (health->gone)
		find(verdict, CHECK_STATE, "the device has gone");
	else if (health->state <= PORT_DOWN)
		find(verdict, CHECK_STATE, "the link is down (%s)",
		     physical_state_name(health->physical_state));
	else if (health->state != PORT_ACTIVE)
		find(verdict, CHECK_STATE, "the port is in %s: no manager has made it Active",
		     port_state_name(health->state));
}

static void check_flaps(struct verdict *verdict)
{
	const struct health *health = verdict->health;
	unsigned int recent = 0;
	char span[SPAN_SIZE];

	for (uint64_t i = 0; i < MIN(health->downs, HEALTH_MAX_FLAPS); i++)
		recent += verdict->now - health->down_times[i] < health->limits.flap_window;
	if (recent >= health->limits.flap_count)
		find(verdict, CHECK_FLAPS, "the link went down %u%s time%s in the last %s", recent,
		     recent == HEALTH_MAX_FLAPS ? " or more" : "", recent == 1 ? "" : "s",
		     span_text(health->limits.flap_window, span));
}

static void check_rate(struct verdict *verdict)
{
	const struct health *health = verdict->health;
	char name[LINK_RATE_NAME_SIZE];

	if (health->gone || health->state <= PORT_DOWN || !health->rate.width ||
	    link_rate_mbps(health->rate) >= health->limits.expected_mbps)
		return;
	find(verdict, CHECK_RATE, "the link runs at %g Gb/s (%s), below the expected %g Gb/s",
	     link_rate_mbps(health->rate) / MBPS_PER_GBPS, link_rate_name(health->rate, name),
	     health->limits.expected_mbps / MBPS_PER_GBPS);
}

static void check_manager(struct verdict *verdict)
{
	const struct health *health = verdict->health;

	if (!health->gone && health->state == PORT_ACTIVE && health->manager_silent)
		find(verdict, CHECK_MANAGER, "no subnet manager answers at LID %u", health->sm_lid);
}

static void check_errors(struct verdict *verdict, unsigned int index)
{
	const struct health_limits *limits = &verdict->health->limits;
	const struct health_counter *counter = &verdict->health->counters[index];
	struct health_finding *finding;
	char span[SPAN_SIZE];
	uint64_t rise = 0;

	for (size_t i = 0; i < ARRAY_SIZE(counter->rises); i++)
		if (verdict->now - counter->rises[i].last < limits->error_window)
			rise = saturating_add(rise, counter->rises[i].amount);
	/* One that has run into its ceiling may have risen by any amount. */
	if (rise < (counter->saturated ? 1 : limits->error_threshold))
		return;
	finding = find(verdict, CHECK_ERRORS, "%s rose by %" PRIu64 " in the last %s%s",
		       counter->name, rise, span_text(limits->error_window, span),
		       counter->saturated ? ", to its ceiling" : "");
	finding->counter = counter->name;
	finding->id += index;
}

size_t health_judge(const struct health *health, uint64_t now,
		    struct health_finding findings[static HEALTH_MAX_FINDINGS])
{
	struct verdict verdict = { .health = health, .now = now, .findings = findings };

	check_state(&verdict);
	check_flaps(&verdict);
	check_rate(&verdict);
	check_manager(&verdict);
	for (unsigned int i = 0; i < health->counter_count; i++)
		check_errors(&verdict, i);
	return verdict.count;
}
