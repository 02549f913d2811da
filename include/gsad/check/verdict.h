/*
 * The one verdict on a link's rate and on its counters, for a node's health and a fabric's check.
 */
#pragma once

#include "gsad/check/finding.h"
#include "gsad/wire/counter.h"
#include "gsad/wire/smp.h"

/* Whether both are known, and @rate carries less than @best. */
bool rate_is_below(struct link_rate rate, struct link_rate best);

/* What to try on such a link. */
const char *rate_advice(struct link_rate rate, struct link_rate best);

/* A cable's fault is an error, and what comes from elsewhere a warning. */
enum severity cause_severity(enum counter_cause cause);
const char *cause_advice(enum counter_cause cause);

/*
 * Judges by @threshold, where 0 means never. A counter that has run into its ceiling may have
 * risen by any amount.
 */
enum severity judge_count(enum counter_cause cause, uint64_t count, uint64_t threshold,
			  bool saturated);

/* By the default thresholds. A rise over more than COUNTER_WINDOW is judged as a rate. */
enum severity judge_rise(enum counter counter, uint64_t rise, uint64_t span, bool saturated);
enum severity judge_total(enum counter counter, uint64_t total, bool saturated);
