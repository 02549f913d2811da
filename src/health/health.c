#include "gsad/health/health.h"

#include "gsad/util/saturate.h"

static uint64_t rise_between(uint64_t before, uint64_t after)
{
	return after >= before ? after - before : after;
}

static void record_downs(struct health *health, uint64_t now)
{
	uint64_t downs = MAX(health->downs_seen, health->downs_counted);
	uint64_t *times = health->down_times;
	size_t added = MIN(downs - health->downs, HEALTH_MAX_FLAPS);

	memmove(times + added, times, (HEALTH_MAX_FLAPS - added) * sizeof(*times));
	for (size_t i = 0; i < added; i++)
		times[i] = now;
	health->down_count = (uint8_t)MIN(health->down_count + added, HEALTH_MAX_FLAPS);
	health->downs = downs;
	health->unsaved |= added > 0;
}

void health_note_state(struct health *health, enum port_state state, uint64_t now)
{
	health->downs_seen += health->state == PORT_ACTIVE && state != PORT_ACTIVE;
	health->unsaved |= state != health->state || (state == PORT_ACTIVE && !health->was_up);
	health->state = state;
	record_downs(health, now);
	if (state != PORT_ACTIVE)
		return;
	health->was_up = true;
	if (link_rate_data_mbps(health->rate) > link_rate_data_mbps(health->best_reached)) {
		health->best_reached = health->rate;
		health->unsaved = true;
	}
}

/* The port's own count also has the downs that raised no event. */
static void count_downs(struct health *health, uint64_t rise, bool saturated, uint64_t now)
{
	health->downs_counted = saturating_add(health->downs_counted, rise);
	record_downs(health, now);
	/* Both have now had their say, so neither may hide the other's next. */
	if (saturated)
		health->downs_seen = health->downs;
	health->downs_counted = health->downs;
}

static void record_rise(struct health_counter *counter, uint64_t amount, uint64_t window,
			uint64_t now)
{
	struct health_rise *rise = &counter->rises[counter->newest];

	if (!amount)
		return;
	if (!rise->amount || now - rise->first >= DIV_ROUND_UP(window, HEALTH_WINDOW_PARTS)) {
		counter->newest = (uint8_t)((counter->newest + 1U) % ARRAY_SIZE(counter->rises));
		rise = &counter->rises[counter->newest];
		*rise = (struct health_rise){ .first = now };
	}
	rise->amount = saturating_add(rise->amount, amount);
	rise->last = now;
}

/* What has risen over days in which nobody looked did not all rise in the last window. */
static uint64_t recent_share(uint64_t rise, uint64_t span, uint64_t window)
{
	window = MAX(window, COUNTER_WINDOW);
	return span <= window ? rise : (uint64_t)((double)rise * (double)window / (double)span);
}

void health_note_counts(struct health *health, enum link_end which, const struct counts *counts,
			uint64_t now)
{
	struct health_end *end = &health->ends[which];
	uint64_t window = health->limits.error_window;
	uint32_t read = counts->present & (BIT(ERROR_COUNTERS) - 1);

	for (enum counter counter = 0; counter < ERROR_COUNTERS; counter++) {
		struct health_counter *history = &end->counters[counter];
		uint64_t before = end->latest.values[counter], value = counts->values[counter];
		bool has_base = end->latest.present & BIT(counter);
		uint64_t rise = has_base ? rise_between(before, value) : 0;

		if (!(read & BIT(counter)))
			continue;
		end->latest.values[counter] = value;
		if (counter == COUNTER_LINK_DOWNED && which == END_OWN)
			count_downs(health, rise, counts->saturated & BIT(counter), now);
		history->total = saturating_add(history->total, rise);
		if (!health_judges(health, which, counter))
			continue;
		record_rise(history, recent_share(rise, now - end->read_at, window), window, now);
		health->unsaved |= !has_base || value != before;
	}
	end->latest.present |= read;
	end->latest.saturated = (end->latest.saturated & ~read) | (counts->saturated & read);
	if (read)
		end->read_at = now;
}

void health_note_peer(struct health *health, const struct health_peer *peer,
		      struct link_rate best_common)
{
	uint8_t uplink = peer->guid == health->peer.guid ? health->peer.uplink : 0;

	if (peer->guid != health->peer.guid || peer->port != health->peer.port) {
		health->ends[END_PEER].latest = (struct counts){ 0 };
		health->unsaved = true;
	}
	health->unsaved |= link_rate_mbps(best_common) != link_rate_mbps(health->best_common);
	health->peer = *peer;
	health->peer.uplink = uplink;
	health->best_common = best_common;
}

void health_forget(struct health *health)
{
	for (struct health_end *end = health->ends; end < health->ends + LINK_ENDS; end++) {
		end->latest = (struct counts){ 0 };
		for (enum counter counter = 0; counter < ERROR_COUNTERS; counter++)
			memset(end->counters[counter].rises, 0, sizeof(end->counters->rises));
	}
	health->was_up = health->cut_off = false;
	health->best_reached = health->best_common = (struct link_rate){ 0 };
	health->peer = (struct health_peer){ 0 };
	health->downs_seen = health->downs_counted = health->downs;
	health->down_count = 0;
	health->unsaved = true;
}

const char *health_counter_name(const struct health *health, enum counter counter)
{
	const char *statistic = counter_statistic(counter);

	return health->link_layer != LINK_INFINIBAND && statistic ? statistic
								  : counter_table[counter].file;
}
