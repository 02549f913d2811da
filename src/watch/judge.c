/*
 * Runs the checks with errors as rates: a port's counters are what they rose by in the last
 * minutes, against an earlier record and a baseline in which all are 0.
 */
#include <stdlib.h>

#include "gsad/formats/findings.h"
#include "watcher.h"

static const struct counts zeros = { .present = BIT(MAIN_COUNTERS) - 1 };

/* The checks only read counters. */
static void lend(struct fabric_port *port, const struct counts *counts)
{
	port->counters = (struct counts *)counts;
	port->have |= PART_COUNTERS;
}

/* Returns false if they are all 0. Congestion comes and goes, so its last rate is judged. */
static bool recent_counts(const struct watch_port *counted, uint64_t now, struct counts *counts)
{
	float wait =
		now - MIN(counted->read_at, now) < COUNTER_WINDOW ? counted->rates.xmit_wait : 0;
	double waited = wait * (double)ledger_window(now) / (double)SECOND;
	uint64_t any = counted->totals.saturated;

	*counts = (struct counts){ .present = counted->totals.present,
				   .saturated = counted->totals.saturated };
	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++)
		any |= counts->values[counter] = ledger_recent(counted, counter, now);
	if (waited >= 1)
		any |= counts->values[COUNTER_XMIT_WAIT] = (uint64_t)MIN(waited, (double)INT64_MAX);
	return any;
}

/* A counter that is stuck at its ceiling must not be 0, then or now, or it would be passed over. */
static bool lend_recent(const struct watch_port *counted, uint64_t now, struct fabric_port *port,
			struct fabric_port *earlier)
{
	struct counts recent, *pair;

	if (!recent_counts(counted, now, &recent)) {
		lend(port, &zeros);
		lend(earlier, &zeros);
		return true;
	}
	pair = malloc(2 * sizeof(*pair));
	if (!pair)
		return false;
	pair[0] = recent;
	pair[1] = zeros;
	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++)
		if (recent.saturated & BIT(counter) && !recent.values[counter])
			pair[0].values[counter] = pair[1].values[counter] = 1;
	lend(port, &pair[0]);
	lend(earlier, &pair[1]);
	return true;
}

/* @earlier is a copy of the record, so the two agree in their indices. */
static bool lend_counters(struct watcher *watcher, struct fabric *earlier, uint64_t now)
{
	struct fabric *fabric = &watcher->watch.fabric;
	bool whole = true;

	fabric_for_each_node(node, fabric) {
		const struct account *account = ledger_account(&watcher->ledger, fabric, node);

		if (account && account->failed)
			whole &= !fabric_add_gap(
				fabric,
				(struct fabric_gap){ .node = node->index, .part = PART_COUNTERS });
		fabric_for_each_port(port, node) {
			const struct watch_port *counted = watch_port(&watcher->watch, port);

			if (!counted || !port->info)
				continue;
			fabric->have |= PART_COUNTERS;
			whole &= lend_recent(counted, now, port,
					     fabric_port_at(earlier, port->node, port->number));
		}
	}
	fabric->taken_at = now;
	earlier->taken_at = now - ledger_window(now);
	return whole;
}

/* Shares all but the ports with @fabric. */
static bool make_earlier(struct fabric *earlier, const struct fabric *fabric)
{
	*earlier = (struct fabric){ .nodes = calloc(fabric->node_count, sizeof(*fabric->nodes)),
				    .node_count = fabric->node_count };
	fabric_for_each_node(node, fabric) {
		struct fabric_port *ports = calloc(node->port_count + 1U, sizeof(*ports));

		if (!ports || !earlier->nodes) {
			free(ports);
			return false;
		}
		earlier->nodes[node->index] = *node;
		earlier->nodes[node->index].ports = ports;
	}
	return !fabric_index(earlier);
}

/* The baseline has the same counters as @earlier, so that they are judged once, as a rate. */
static void align_baseline(struct fabric *baseline, const struct fabric *earlier)
{
	fabric_for_each_node(node, baseline) {
		const struct fabric_node *same = fabric_node_by_guid(earlier, node->guid);

		fabric_for_each_port(port, node)
			lend(port, same && port->number <= same->port_count
					   ? same->ports[port->number].counters
					   : &zeros);
	}
	baseline->taken_at = earlier->taken_at;
}

static json_t *report_on(const struct check_input *input)
{
	struct check_result result;
	json_t *report =
		check_fabric(input, &result) ? NULL : findings_json(input->fabric, &result, 0);

	check_result_free(&result);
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

/* @swept has the same nodes as the record, whose counters it gets. */
static json_t *judge_tables(struct check_input input, struct fabric *swept, const json_t *plain)
{
	json_t *full, *verdict;

	fabric_for_each_node(node, input.fabric)
		fabric_for_each_port(port, node)
			if (port->counters)
				lend(fabric_port_at(swept, port->node, port->number),
				     port->counters);
	swept->have |= input.fabric->have & PART_COUNTERS;
	swept->taken_at = input.fabric->taken_at;
	input.fabric = swept;
	full = report_on(&input);
	if (!full)
		return NULL;
	verdict = json_of({ "findings", findings_beyond(full, plain) },
			  { "ran", json_without(json_object_get(plain, "not_run"),
						json_object_get(full, "not_run")) },
			  { "not_run", json_without(json_object_get(full, "not_run"),
						    json_object_get(plain, "not_run")) });
	json_decref(full);
	return verdict;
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

json_t *judge(struct watcher *watcher, struct fabric *baseline, struct fabric *swept)
{
	struct fabric *fabric = &watcher->watch.fabric, *earlier = &watcher->last;
	const struct check_input input = { .fabric = fabric,
					   .earlier = earlier,
					   .baseline = baseline };
	json_t *report;

	if (!make_earlier(earlier, fabric) ||
	    !lend_counters(watcher, earlier, watcher_date(watcher)))
		return NULL;
	align_baseline(baseline, earlier);
	report = report_on(&input);
	if (report && swept->node_count)
		json_object_set_new(report, "swept", judge_tables(input, swept, report));
	/* With the local port down, what was found before is not known to be mended. */
	json_object_set_new(report, "blind", json_boolean(fabric->node_count == 1));
	return report;
}
