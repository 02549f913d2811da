/*
 * Reads suspects again, in passes. A directed route may lead over the very link that has failed, so
 * a node waits for the suspects on the way to it. What a pass finds may point at further nodes,
 * and only when nothing does is the result adopted: that makes a switch's death one change.
 */
#include <stdlib.h>

#include "gsad/util/array.h"
#include "watcher.h"

/* Merges the Reports from both ends of a link. */
#define GATHERING_TIME (20 * MILLISECOND)
/* Later suspects wait for the next survey, so that a flapping link cannot keep one from ending. */
#define JOINING_TIME (300 * MILLISECOND)
#define FIRST_RECHECK (250 * MILLISECOND)
/* With more doubts than both of these, a sweep is cheaper, and holds up no suspect. */
#define FEW_DOUBTS 64
#define NODES_PER_DOUBT 16

static void run_pass(struct watcher *watcher);

static bool is_among(const struct map *guids, const struct map *lids,
		     const struct fabric_node *node)
{
	fabric_for_each_end_port(port, node)
		if (set_has(guids, port->guid) || (lids && port->lid && set_has(lids, port->lid)))
			return true;
	return set_has(guids, node->guid);
}

/* Only its switch can tell what has become of an adapter's link. */
static void take_up(struct survey *survey, struct map *guids, struct map *lids)
{
	fabric_for_each_node(node, &survey->draft) {
		if (!is_among(guids, lids, node))
			continue;
		set_add(&survey->due, node->guid);
		fabric_for_each_port(port, node)
			if (port->peer_port && !fabric_is_switch(node))
				set_add(&survey->due, survey->draft.nodes[port->peer].guid);
	}
	map_clear(guids);
	if (lids)
		map_clear(lids);
}

static bool must_wait(const struct survey *survey, const struct fabric_node *node)
{
	while (node->entry_port) {
		node = &survey->draft.nodes[node->ports[node->entry_port].peer];
		if (set_has(&survey->due, node->guid))
			return true;
	}
	return false;
}

static void clear(struct survey *survey)
{
	if (survey->discovery)
		discovery_stop(survey->discovery);
	survey->discovery = NULL;
	fabric_free(&survey->draft);
	map_clear(&survey->due);
	map_clear(&survey->read);
	map_clear(&survey->read_twice);
	map_clear(&survey->blamed);
}

/* Nothing will tell when these have recovered. */
static void recheck(struct timer *timer)
{
	struct watcher *watcher = watcher_of(timer, survey.recheck);
	const struct fabric *fabric = &watcher->watch.fabric;
	struct survey *survey = &watcher->survey;

	for (uint32_t i = 0; i < fabric->gap_count; i++)
		survey_doubt(watcher, fabric->nodes[fabric->gaps[i].node].guid);
	fabric_for_each_node(node, fabric)
		fabric_for_all_ports(port, node)
			if (port_is_unsettled(fabric, port))
				survey_doubt(watcher, node->guid);
	survey->recheck_pause = MIN(2 * survey->recheck_pause, watcher->watch.config->interval);
}

static void end(struct watcher *watcher, int error)
{
	struct survey *survey = &watcher->survey;
	uint64_t changes = watcher->changes;

	if (!error)
		watcher_adopt(watcher, &survey->draft);
	if (survey->of_sweep || error)
		sweep_end(watcher, !error);
	clear(survey);
	poller_tell_bounces(watcher);
	if (changes != watcher->changes)
		survey->recheck_pause = FIRST_RECHECK;
	watcher_schedule(watcher, &survey->recheck, survey->recheck_pause, recheck);
	survey_wake(watcher);
}

static void pass_done(void *context, int error)
{
	struct watcher *watcher = context;
	struct survey *survey = &watcher->survey;

	discovery_stop(survey->discovery);
	survey->discovery = NULL;
	error = error ?: discovery_tidy(&survey->draft);
	if (error)
		end(watcher, error);
	else
		run_pass(watcher);
}

static void note_read(struct watcher *watcher, uint64_t guid)
{
	struct survey *survey = &watcher->survey;

	map_remove(&survey->due, guid);
	set_add(set_has(&survey->read, guid) ? &survey->read_twice : &survey->read, guid);
	if (watcher->sweep.discovery || watcher->sweep.ready)
		set_add(&watcher->sweep.touched, guid);
	watcher->watch.stats.rereads++;
}

static void run_pass(struct watcher *watcher)
{
	const struct discovery_request request =
		watcher_request(watcher, &watcher->survey.pace, pass_done);
	struct survey *survey = &watcher->survey;
	uint32_t *nodes = calloc(survey->draft.node_count, sizeof(*nodes)), count = 0;

	if (watcher_now(watcher) - survey->began < JOINING_TIME)
		take_up(survey, &survey->suspects, &survey->suspect_lids);
	survey_follow_up(survey, &watcher->watch.fabric);
	fabric_for_each_node(node, &survey->draft)
		if (nodes && set_has(&survey->due, node->guid) && !must_wait(survey, node))
			nodes[count++] = node->index;
	for (uint32_t i = 0; i < count; i++)
		note_read(watcher, survey->draft.nodes[nodes[i]].guid);
	if (count)
		survey->discovery = discovery_reread(&survey->draft, nodes, count, &request);
	if (!survey->discovery)
		end(watcher, count || !nodes ? -ENOMEM : 0);
	free(nodes);
}

static bool has_suspects(const struct survey *survey)
{
	return survey->suspects.count || survey->suspect_lids.count;
}

static bool has_many_doubts(const struct watcher *watcher)
{
	return watcher->survey.doubts.count >
	       MAX(FEW_DOUBTS, watcher->watch.fabric.node_count / NODES_PER_DOUBT);
}

/* A quick sweep may have read a node before the doubt arose, so doubts wait for its end. */
static bool has_doubts(const struct watcher *watcher)
{
	return watcher->survey.doubts.count && !(watcher->sweep.quick && watcher->sweep.discovery);
}

static int make_draft(struct watcher *watcher)
{
	struct survey *survey = &watcher->survey;
	struct sweep *sweep = &watcher->sweep;

	survey->of_sweep = sweep->ready;
	if (!sweep->ready)
		return fabric_copy(&survey->draft, &watcher->watch.fabric);
	survey->draft = sweep->fabric;
	sweep->fabric = (struct fabric){ 0 };
	sweep->ready = false;
	take_up(survey, &sweep->touched, NULL);
	return 0;
}

static void begin(struct timer *timer)
{
	struct watcher *watcher = watcher_of(timer, survey.timer);
	struct survey *survey = &watcher->survey;
	int err;

	if (!watcher->sweep.ready && has_doubts(watcher) && has_many_doubts(watcher)) {
		map_clear(&survey->doubts);
		sweep_quickly(watcher);
		survey_wake(watcher);
		return;
	}
	err = make_draft(watcher);
	if (err) {
		map_clear(&survey->suspects);
		map_clear(&survey->suspect_lids);
		map_clear(&survey->doubts);
		end(watcher, err);
		return;
	}
	survey->began = watcher_now(watcher);
	/* Doubts are often of dead nodes, whose timeouts a suspect should not wait for. */
	if (has_doubts(watcher) && !has_many_doubts(watcher) &&
	    (!has_suspects(survey) || survey->doubts_waited))
		take_up(survey, &survey->doubts, NULL);
	survey->doubts_waited = survey->doubts.count;
	take_up(survey, &survey->suspects, &survey->suspect_lids);
	run_pass(watcher);
}

void survey_wake(struct watcher *watcher)
{
	struct survey *survey = &watcher->survey;

	if (survey->draft.node_count)
		return;
	if (watcher->sweep.ready ||
	    (watcher->watch.fabric.node_count && (has_suspects(survey) || has_doubts(watcher))))
		watcher_schedule(watcher, &survey->timer, GATHERING_TIME, begin);
}

void survey_suspect(struct watcher *watcher, struct map *set, uint64_t key)
{
	if (!watcher->port || !key || set->count >= FABRIC_MAX_PORTS)
		return;
	set_add(set, key);
	survey_wake(watcher);
}

void survey_doubt(struct watcher *watcher, uint64_t guid)
{
	survey_suspect(watcher, &watcher->survey.doubts, guid);
}

void survey_stop(struct watcher *watcher)
{
	struct survey *survey = &watcher->survey;

	clear(survey);
	map_clear(&survey->suspects);
	map_clear(&survey->suspect_lids);
	map_clear(&survey->doubts);
	timer_stop(watcher->options.timers, &survey->timer);
	timer_stop(watcher->options.timers, &survey->recheck);
}
