/* The checks on one port. */
#include <inttypes.h>
#include <stdio.h>

#include "gsad/health/health.h"
#include "gsad/util/saturate.h"

#define MINUTE (60 * SECOND)
#define SPAN_SIZE 32
#define MBPS_PER_GBPS 1000.0

const char *const health_check_names[HEALTH_CHECKS] = {
	[HEALTH_STATE] = "state",	  [HEALTH_FLAPS] = "flaps",	[HEALTH_RATE] = "rate",
	[HEALTH_UPLINKS] = "uplinks",	  [HEALTH_MANAGER] = "manager", [HEALTH_ERRORS] = "errors",
	[HEALTH_SATURATED] = "saturated",
};

struct trial {
	const struct health *health;
	uint64_t now;
	struct findings *findings;
};

/* Its text starts empty. An error is the node's own, and a warning the fabric's. */
static struct finding *find(const struct trial *trial, enum health_check check,
			    enum severity severity)
{
	const struct finding like = {
		.check = health_check_names[check],
		.severity = severity,
		.blame = severity == SEVERITY_ERROR || check == HEALTH_SATURATED ? BLAME_LOCAL
										 : BLAME_FABRIC,
	};
	struct finding *finding = findings_add(trial->findings, &like, "%s", "");

	finding_add_subject(finding, 0, WHOLE_NODE, trial->health->name);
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

static bool has_link(const struct health *health)
{
	return !health->gone && health->state > PORT_DOWN;
}

static void check_state(const struct trial *trial, bool needed)
{
	const struct health *health = trial->health;
	struct finding *finding;

	if (!health->gone && (health->state == PORT_ACTIVE || (!needed && !has_link(health))))
		return;
	finding = find(trial, HEALTH_STATE,
		       needed || health->gone ? SEVERITY_ERROR : SEVERITY_WARNING);
	if (health->gone) {
		finding_append(finding, "the device has gone");
		finding_advise(finding, "see the kernel's log");
	} else if (has_link(health)) {
		finding_append(finding, "the port is in %s: no manager has made it Active",
			       port_state_name(health->state));
		finding_advise(finding, "see that a subnet manager runs, and read its log");
		return;
	} else {
		finding_append(finding, "the link is down (%s)",
			       physical_state_name(health->physical_state));
		finding_advise(finding, "check the cable, and that both ports are enabled");
	}
	if (health->gone || health->was_up)
		finding_advise(finding, "; if this is meant, run \"gsactl health forget\"");
}

static void check_flaps(const struct trial *trial)
{
	const struct health *health = trial->health;
	struct finding *finding;
	unsigned int recent = 0;
	char span[SPAN_SIZE];

	for (size_t i = 0; i < health->down_count; i++)
		recent += trial->now - health->down_times[i] < health->limits.flap_window;
	if (recent < health->limits.flap_count)
		return;
	finding = find(trial, HEALTH_FLAPS, SEVERITY_ERROR);
	finding_append(finding, "the link went down %u%s time%s in the last %s", recent,
		       recent == HEALTH_MAX_FLAPS ? " or more" : "", recent == 1 ? "" : "s",
		       span_text(health->limits.flap_window, span));
	finding_advise(finding, "%s", cause_advice(CAUSE_LINK_DOWN));
}

/* A port whose M_Key hides its widths still has more than one lane, unless it is one plane. */
static enum link_width own_width(const struct health *health)
{
	if (health->widths || health->link_layer != LINK_INFINIBAND)
		return width_widest(health->widths);
	return health->rate.width == WIDTH_1X && health->rate.speed < SPEED_XDR ? WIDTH_4X
										: WIDTH_NONE;
}

/* Also says where that comes from. */
static struct link_rate best_rate(const struct health *health, const char **source)
{
	struct link_rate best = health->best_reached.width ? health->best_reached : health->rate;

	*source = "both ends support";
	if (health->best_common.width)
		return health->best_common;
	*source = "it has reached before";
	if (width_lanes(own_width(health)) > width_lanes(best.width)) {
		*source = "the port's width allows";
		best.width = own_width(health);
	}
	return best;
}

uint32_t health_expected_mbps(const struct health *health)
{
	const char *source;

	if (health->limits.expected_mbps != EXPECT_BEST_RATE)
		return health->limits.expected_mbps;
	return link_rate_mbps(best_rate(health, &source));
}

static void check_rate(const struct trial *trial)
{
	const struct health *health = trial->health;
	uint32_t mbps = link_rate_mbps(health->rate), expected = health_expected_mbps(health);
	bool configured = health->limits.expected_mbps != EXPECT_BEST_RATE;
	char name[LINK_RATE_NAME_SIZE];
	const char *source;
	struct link_rate best = best_rate(health, &source);
	struct finding *finding;

	if (!has_link(health) || !mbps ||
	    (configured ? mbps >= expected : !rate_is_below(health->rate, best)))
		return;
	finding = find(trial, HEALTH_RATE, SEVERITY_ERROR);
	finding_append(finding, "the link runs at %g Gb/s (%s), below the ", mbps / MBPS_PER_GBPS,
		       link_rate_name(health->rate, name));
	if (configured)
		finding_append(finding, "expected %g Gb/s", expected / MBPS_PER_GBPS);
	else
		finding_append(finding, "%g Gb/s (%s) that %s", expected / MBPS_PER_GBPS,
			       link_rate_name(best, name), source);
	finding_advise(finding, "%s; if this rate is meant, set ExpectedRate",
		       rate_advice(health->rate, best));
}

/* A manager cannot be heard through a switch that is cut off, so that is no second finding. */
static void check_reach(const struct trial *trial)
{
	const struct health *health = trial->health;
	struct finding *finding;

	if (has_link(health) && health->cut_off) {
		finding = find(trial, HEALTH_UPLINKS, SEVERITY_ERROR);
		finding_append(finding,
			       "the node is cut off: its switch, %s, has lost every uplink",
			       health->peer.description);
		finding_advise(finding, "check that switch's cables to other switches");
	} else if (!health->gone && health->state == PORT_ACTIVE && health->manager_silent) {
		finding = find(trial, HEALTH_MANAGER, SEVERITY_WARNING);
		finding_append(finding, "no subnet manager answers at LID %u", health->sm_lid);
		finding_advise(finding, "start a subnet manager; running jobs go on without one");
	}
}

static uint32_t threshold_of(const struct config_health *limits, enum counter counter)
{
	uint32_t threshold = limits->thresholds[counter];

	if (threshold == THRESHOLD_DEFAULT && counter_table[counter].threshold)
		threshold = limits->error_threshold;
	if (threshold == THRESHOLD_DEFAULT)
		threshold = counter_table[counter].threshold;
	return threshold == THRESHOLD_OFF ? 0 : threshold;
}

/* The rest of what a switch's port counts is about the fabric, and not about this node. */
bool health_judges(const struct health *health, enum link_end end, enum counter counter)
{
	enum counter_cause cause = counter_table[counter].cause;

	return cause != CAUSE_LINK_DOWN && (end == END_OWN || cause == CAUSE_CABLE) &&
	       threshold_of(&health->limits, counter);
}

static struct finding *find_in_counter(const struct trial *trial, enum health_check check,
				       enum severity severity, enum link_end end,
				       enum counter counter)
{
	const struct health_peer *peer = &trial->health->peer;
	struct finding *finding = find(trial, check, severity);

	if (!finding)
		return NULL;
	finding->counter = health_counter_name(trial->health, counter);
	finding->kind = end == END_PEER ? "peer" : NULL;
	finding_append(finding, "%s", finding->counter);
	if (end == END_PEER)
		finding_append(finding, " at the far end (%s:%u)", peer->description, peer->port);
	return finding;
}

static uint64_t recent_rise(const struct trial *trial, const struct health_counter *counter)
{
	uint64_t rise = 0;

	for (size_t i = 0; i < ARRAY_SIZE(counter->rises); i++)
		if (trial->now - counter->rises[i].last < trial->health->limits.error_window)
			rise = saturating_add(rise, counter->rises[i].amount);
	return rise;
}

static void check_counter(const struct trial *trial, enum link_end end, enum counter counter)
{
	const struct health *health = trial->health;
	enum counter_cause cause = counter_table[counter].cause;
	uint64_t rise = recent_rise(trial, &health->ends[end].counters[counter]);
	bool saturated = health->ends[end].latest.saturated & BIT(counter);
	enum severity severity =
		judge_count(cause, rise, threshold_of(&health->limits, counter), saturated);
	struct finding *finding;
	char span[SPAN_SIZE];

	if (severity) {
		finding = find_in_counter(trial, HEALTH_ERRORS, severity, end, counter);
		finding_append(finding, " rose by %" PRIu64 " in the last %s%s", rise,
			       span_text(health->limits.error_window, span),
			       saturated ? ", to its ceiling" : "");
		finding_advise(finding, "%s", cause_advice(cause));
	} else if (saturated && !health->gone) {
		finding = find_in_counter(trial, HEALTH_SATURATED, SEVERITY_WARNING, end, counter);
		finding_append(finding, " is at its ceiling, and shows no new errors");
		finding_advise(finding, "reset it, as with \"perfquery -R\"");
	}
}

void health_judge(const struct health *health, bool needed, uint64_t now, struct findings *findings)
{
	const struct trial trial = { health, now, findings };

	needed |= health->was_up;
	check_state(&trial, needed);
	if (!needed)
		return;
	check_flaps(&trial);
	check_rate(&trial);
	check_reach(&trial);
	for (enum link_end end = 0; end < LINK_ENDS; end++)
		for (enum counter counter = 0; counter < ERROR_COUNTERS; counter++)
			if (health_judges(health, end, counter) ||
			    (end == END_OWN && counter == COUNTER_LINK_DOWNED))
				check_counter(&trial, end, counter);
}

size_t health_rank(struct findings *findings)
{
	struct finding **items = findings->items;
	size_t first = 0;

	for (size_t i = 0; i < findings->count; i++) {
		struct finding *finding = items[i];

		if (!finding_is_local_error(finding))
			continue;
		memmove(items + first + 1, items + first, (i - first) * sizeof(struct finding *));
		items[first++] = finding;
	}
	return first;
}
