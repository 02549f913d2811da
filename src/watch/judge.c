/*
 * Runs the checks with errors as rates: a port's counters are what they rose by in the last
 * minutes, and the baseline serves as the earlier reading, with all at 0.
 */
#include "gsad/fabric/match.h"
#include "gsad/formats/findings.h"
#include "watcher.h"

struct trial {
	struct watcher *watcher;
	uint64_t now, window;
	struct match baseline;
};

/* Returns false if they are all 0. Congestion comes and goes, so its last rate is judged. */
static bool recent_counts(const struct trial *trial, const struct watch_port *counted,
			  struct counts *counts)
{
	uint64_t age = trial->now - MIN(counted->read_at, trial->now);
	/* A reading stands until the next is overdue, however long the interval is. */
	bool stands = age < 2 * MAX(trial->watcher->watch.config->interval,
				    trial->watcher->watch.stats.round_time);
	uint64_t now = stands ? counted->read_at : trial->now;
	float wait = stands || age < COUNTER_WINDOW ? counted->rates.xmit_wait : 0;
	double waited = wait * (double)trial->window / (double)SECOND;
	uint64_t any = counted->totals.saturated;

	*counts = (struct counts){ .present = counted->totals.present,
				   .saturated = counted->totals.saturated };
	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++)
		any |= counts->values[counter] =
			ledger_recent(&trial->watcher->ledger, counted, counter, now);
	if (waited >= 1)
		any |= counts->values[COUNTER_XMIT_WAIT] = (uint64_t)MIN(waited, (double)INT64_MAX);
	return any;
}

static int give_counts(const struct trial *trial, struct fabric_port *port)
{
	const struct watch_port *counted = watch_port(&trial->watcher->watch, port);
	const struct fabric_port *old = match_port_before(&trial->baseline, port);
	struct counts recent, earlier = { .present = BIT(MAIN_COUNTERS) - 1 };

	if (!counted || !port->info)
		return 0;
	recent_counts(trial, counted, &recent);
	/* A counter that is stuck at its ceiling would be passed over if it were 0. */
	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++)
		if (recent.saturated & BIT(counter) && !recent.values[counter])
			recent.values[counter] = earlier.values[counter] = 1;
	if (old &&
	    fabric_set_counters(fabric_port_at(&trial->watcher->baseline, old->node, old->number),
				&earlier))
		return -ENOMEM;
	return fabric_set_counters(port, &recent);
}

/* Only links with something to judge, to save memory; and one to show that all were read. */
static int give_node_counts(const struct trial *trial, struct fabric_node *node)
{
	struct watcher *watcher = trial->watcher;
	struct fabric *fabric = &watcher->watch.fabric;
	struct counts recent;

	fabric_for_each_port(port, node) {
		const struct watch_port *counted = watch_port(&watcher->watch, port);

		if (!counted ||
		    (fabric->have & PART_COUNTERS && !recent_counts(trial, counted, &recent)))
			continue;
		fabric->have |= PART_COUNTERS;
		if (give_counts(trial, port) ||
		    (port->peer_port && give_counts(trial, fabric_peer(fabric, port))))
			return -ENOMEM;
	}
	return 0;
}

static int give_all_counts(const struct trial *trial)
{
	struct watcher *watcher = trial->watcher;
	struct fabric *fabric = &watcher->watch.fabric;

	fabric->have &= (uint16_t)~PART_COUNTERS;
	fabric->taken_at = trial->now;
	watcher->baseline.taken_at = trial->now - trial->window;
	fabric_for_each_node(node, fabric) {
		const struct account *account = ledger_account(&watcher->ledger, fabric, node);
		const struct fabric_gap gap = { .node = node->index, .part = PART_COUNTERS };

		if ((account && account->failed && fabric_add_gap(fabric, gap)) ||
		    give_node_counts(trial, node))
			return -ENOMEM;
	}
	return 0;
}

/* Hides the tables from the next. */
static json_t *report_on(struct watcher *watcher, uint64_t now)
{
	struct fabric *fabric = &watcher->watch.fabric;
	const struct check_input input = { .fabric = fabric,
					   .earlier = &watcher->baseline,
					   .baseline = &watcher->baseline,
					   .watched = true };
	struct trial trial = { .watcher = watcher,
			       .now = now,
			       .window = ledger_window(&watcher->ledger, now) };
	struct check_result result = { 0 };
	json_t *report = NULL;

	if (!match_fabrics(&trial.baseline, &watcher->baseline, fabric) &&
	    !give_all_counts(&trial) && !check_fabric(&input, &result))
		report = findings_json(fabric, &result, 0);
	check_result_free(&result);
	match_free(&trial.baseline);
	fabric_hide_detail(fabric);
	return report;
}

static json_t *findings_beyond(const json_t *report, const json_t *other)
{
	json_t *keys = json_object(), *beyond = json_array(), *finding;
	size_t i;

	json_array_foreach(json_object_get(other, "findings"), i, finding)
		json_object_set(keys, json_string_at(finding, "key"), finding);
	json_array_foreach(json_object_get(report, "findings"), i, finding)
		if (!json_object_get(keys, json_string_at(finding, "key")))
			json_array_append(beyond, finding);
	json_decref(keys);
	return beyond;
}

json_t *json_without(const json_t *items, const json_t *others)
{
	json_t *rest = json_array(), *item;
	size_t i;

	json_array_foreach(items, i, item) {
		size_t at = 0;

		while (at < json_array_size(others) &&
		       !json_equal(item, json_array_get(others, at)))
			at++;
		if (at == json_array_size(others))
			json_array_append(rest, item);
	}
	return rest;
}

static json_t *verdict_on_tables(const json_t *full, const json_t *plain)
{
	const json_t *left_by_full = json_object_get(full, "not_run");
	const json_t *left_by_plain = json_object_get(plain, "not_run");

	return json_of({ "findings", findings_beyond(full, plain) },
		       { "ran", json_without(left_by_plain, left_by_full) },
		       { "not_run", json_without(left_by_full, left_by_plain) });
}

json_t *judge(struct watcher *watcher)
{
	struct fabric *fabric = &watcher->watch.fabric;
	uint64_t now = watcher_date(watcher);
	json_t *full = fabric->have & PART_LFT ? report_on(watcher, now) : NULL, *report;

	/* Nodes that have come since the sweep lack their firmware. */
	fabric->have &= (uint16_t)~PART_FIRMWARE;
	report = report_on(watcher, now);
	if (full)
		json_object_set_new(report, "swept", verdict_on_tables(full, report));
	json_decref(full);
	/* With the local port down, what was found before is not known to be mended. */
	json_object_set_new(report, "blind", json_boolean(fabric->node_count == 1));
	return report;
}
