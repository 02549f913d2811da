#include "reading.h"

#include <inttypes.h>

#include "gsad/check/verdict.h"

/* In a short wait, so many errors are no longer chance, though they are under the threshold. */
#define TELLING_RISE 3

static bool has_counter(const struct fabric_port *port, enum counter counter)
{
	return port && port->counters && port->counters->present & BIT(counter);
}

static struct reading total_of(const struct fabric_port *port, enum counter counter)
{
	return (struct reading){ .counter = counter,
				 .count = port->counters->values[counter],
				 .saturated = port->counters->saturated & BIT(counter) };
}

/* A counter that has fallen was reset, and a replaced part began at 0. */
static bool rise_since(const struct match *match, enum reading_basis basis,
		       const struct fabric_port *port, enum counter counter,
		       struct reading *reading)
{
	const struct fabric_port *old = match_port_before(match, port);
	uint64_t then;

	if (!has_counter(port, counter) || !has_counter(old, counter))
		return false;
	*reading = total_of(port, counter);
	reading->basis = basis;
	if (old->counters->values[counter] <= reading->count &&
	    match->was[port->node]->guid == match->after->nodes[port->node].guid)
		reading->count -= old->counters->values[counter];
	then = match->before->taken_at;
	if (then && then < match->after->taken_at)
		reading->span = match->after->taken_at - then;
	return true;
}

bool reading_rise(const struct checker *checker, const struct fabric_port *port,
		  enum counter counter, struct reading *reading)
{
	return rise_since(&checker->earlier, READING_RECENT, port, counter, reading) ||
	       rise_since(&checker->baseline, READING_BASELINE, port, counter, reading);
}

static enum severity severity_of(const struct reading *reading)
{
	const struct counter_info *info = &counter_table[reading->counter];
	enum severity severity =
		reading->span ? judge_rise(reading->counter, reading->count, reading->span,
					   reading->saturated)
			      : judge_total(reading->counter, reading->count, reading->saturated);

	if (severity || info->cause != CAUSE_CABLE)
		return severity;
	/* A counter that stays at its ceiling hides errors. */
	if (reading->saturated)
		return SEVERITY_WARNING;
	if (reading->basis == READING_RECENT && reading->span && reading->count >= TELLING_RISE &&
	    reading->count * COUNTER_WINDOW / reading->span >= info->threshold)
		return SEVERITY_WARNING;
	return SEVERITY_NONE;
}

struct reading reading_judge(const struct checker *checker, const struct fabric_port *port,
			     enum counter counter)
{
	struct reading recent = { 0 }, older = { .counter = counter };
	bool watched;

	if (!has_counter(port, counter) || !port->counters->values[counter])
		return older;
	watched = rise_since(&checker->earlier, READING_RECENT, port, counter, &recent);
	if (watched)
		recent.severity = severity_of(&recent);
	if (!rise_since(&checker->baseline, READING_BASELINE, port, counter, &older))
		older = total_of(port, counter);
	older.severity = severity_of(&older);

	if (watched && !recent.count && older.basis == READING_TOTAL && !older.saturated &&
	    port->peer_port) {
		older.basis = READING_STEADY;
		older.severity = MIN(older.severity, SEVERITY_WARNING);
	}
	return recent.count && recent.severity >= older.severity ? recent : older;
}

static void describe_span(struct finding *finding, uint64_t span)
{
	double seconds = (double)span / (double)SECOND;

	if (seconds < 600)
		finding_append(finding, " in %.*f s", seconds < 10, seconds);
	else if (seconds < 10 * 3600)
		finding_append(finding, " in %.0f minutes", seconds / 60);
	else
		finding_append(finding, " in %.0f hours", seconds / 3600);
}

void reading_describe(struct finding *finding, const struct reading *reading)
{
	const char *name = counter_name(reading->counter);

	if (reading->saturated && !reading->count) {
		finding_append(finding, "%s stuck at its ceiling", name);
		return;
	}
	finding_append(finding, "%s %s%" PRIu64, name,
		       reading->basis >= READING_BASELINE ? "up by " : "", reading->count);
	if (reading->span)
		describe_span(finding, reading->span);
	if (reading->saturated)
		finding_append(finding, " (at its ceiling)");
	if (reading->basis == READING_STEADY)
		finding_append(finding, " (not rising now)");
}

/* A host's reboot resets its own counter, so only a link that flaps shows at both ends. */
static struct reading judge_link_downs(const struct checker *checker,
				       const struct fabric_port *port)
{
	struct reading reading = reading_judge(checker, port, COUNTER_LINK_DOWNED);
	const struct fabric_port *peer = fabric_peer(checker->fabric, port);

	if (reading.severity && peer && !fabric_is_switch(fabric_node_of(checker->fabric, peer)) &&
	    has_counter(peer, COUNTER_LINK_DOWNED) &&
	    !reading_judge(checker, peer, COUNTER_LINK_DOWNED).severity)
		reading.severity =
			reading.basis >= READING_BASELINE ? SEVERITY_NONE : SEVERITY_WARNING;
	return reading;
}

static struct reading judge_for_cable(const struct checker *checker, const struct fabric_port *port,
				      enum counter counter)
{
	if (counter_table[counter].cause == CAUSE_CABLE)
		return reading_judge(checker, port, counter);
	return counter == COUNTER_LINK_DOWNED ? judge_link_downs(checker, port)
					      : (struct reading){ 0 };
}

struct reading reading_of_cable(const struct checker *checker, const struct fabric_port *port)
{
	struct reading worst = { 0 };

	for (enum counter counter = 0; port->counters && counter < MAIN_COUNTERS; counter++) {
		struct reading reading = judge_for_cable(checker, port, counter);

		if (reading.severity > worst.severity)
			worst = reading;
	}
	return worst;
}

void reading_describe_cable(const struct checker *checker, struct finding *finding,
			    const struct fabric_port *port)
{
	const char *joint = " has ";

	finding_append(finding, "%s", port_label(checker->fabric, port).text);
	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++) {
		struct reading reading = judge_for_cable(checker, port, counter);

		if (!reading.severity)
			continue;
		finding_append(finding, "%s", joint);
		reading_describe(finding, &reading);
		joint = ", ";
	}
}
