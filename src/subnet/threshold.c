#include "threshold.h"

#include "gsad/node/counters.h"
#include "gsad/node/link.h"

static const struct threshold {
	enum counter errors;
	enum counter excesses; /* how often those have passed it */
	uint8_t (*limit)(const uint8_t *port_info);
	uint16_t trap;
} thresholds[] = {
	{ COUNTER_LOCAL_PHYSICAL_ERRORS, COUNTER_LINK_INTEGRITY_ERRORS,
	  port_info_local_physical_errors, UMAD_SM_LINK_INTEGRITY_THRESHOLD_TRAP },
	{ COUNTER_BUFFER_OVERRUN_ERRORS, COUNTER_BUFFER_OVERRUNS, port_info_overrun_errors,
	  UMAD_SM_BUFFER_OVERRUN_THRESHOLD_TRAP },
};

static const struct threshold *threshold_of(enum counter counter)
{
	for (size_t i = 0; i < ARRAY_SIZE(thresholds); i++)
		if (counter == thresholds[i].errors || counter == thresholds[i].excesses)
			return &thresholds[i];
	return NULL;
}

bool counter_has_threshold(enum counter counter)
{
	return threshold_of(counter);
}

void threshold_judge(struct subnet *subnet, struct node_port *port, enum counter counter,
		     uint64_t burst)
{
	const struct threshold *threshold = threshold_of(counter);
	uint64_t excesses = burst;

	if (!threshold)
		return;
	if (counter == threshold->errors) {
		excesses = burst / (threshold->limit(port->info) + 1U);
		counter_add(port, threshold->excesses, excesses);
	}
	if (excesses)
		trap_threshold(&subnet->sma.traps, port, threshold->trap);
}

void threshold_judge_packet(struct subnet *subnet, struct node_port *port, uint8_t *level, bool bad)
{
	if (!bad) {
		if (*level)
			--*level;
	} else if (++*level > port_info_local_physical_errors(port->info)) {
		threshold_judge(subnet, port, COUNTER_LOCAL_PHYSICAL_ERRORS, *level);
		*level = 0;
	}
}

void threshold_miss_credits(struct subnet *subnet, struct node_port *port)
{
	struct node_port *const ends[] = { port, port->peer };

	for (size_t i = 0; link_is_up(port) && i < ARRAY_SIZE(ends); i++) {
		counter_add(ends[i], COUNTER_LINK_RECOVERIES, 1);
		if (node_is_switch(ends[i]->node))
			trap_threshold(&subnet->sma.traps, ends[i],
				       UMAD_SM_WATCHDOG_TIMER_EXPIRED_TRAP);
	}
}
