#include "gsad/check/verdict.h"

bool rate_is_below(struct link_rate rate, struct link_rate best)
{
	return rate.width && link_rate_data_mbps(rate) < link_rate_data_mbps(best);
}

const char *rate_advice(struct link_rate rate, struct link_rate best)
{
	if (width_lanes(rate.width) < width_lanes(best.width))
		return "lanes are missing: reseat the cable at both ends, and replace it if that fails";
	return "check that the cable is made for the higher speed, and that both ports enable it";
}

enum severity cause_severity(enum counter_cause cause)
{
	return cause == CAUSE_CABLE || cause == CAUSE_LINK_DOWN ? SEVERITY_ERROR : SEVERITY_WARNING;
}

const char *cause_advice(enum counter_cause cause)
{
	static const char *const advice[] = {
		[CAUSE_CABLE] = "clean and reseat the cable, and replace it if the errors go on",
		[CAUSE_LINK_DOWN] = "reseat the cable, and replace it if the link still goes down",
		[CAUSE_UPSTREAM] = "the packets were damaged on an earlier link: look for that one",
		[CAUSE_CONGESTION] = "look for a slow or dead link further on, or a busy receiver",
		[CAUSE_CONFIGURATION] = "check the subnet manager's partitions and routes",
		[CAUSE_MANAGEMENT] = "look for a tool that sends too many MADs",
	};

	return NAME_IN(advice, cause, "compare it with the same counter on other ports");
}

enum severity judge_count(enum counter_cause cause, uint64_t count, uint64_t threshold,
			  bool saturated)
{
	if (!threshold || count < (saturated ? 1 : threshold))
		return SEVERITY_NONE;
	return cause_severity(cause);
}

enum severity judge_rise(enum counter counter, uint64_t rise, uint64_t span, bool saturated)
{
	const struct counter_info *info = &counter_table[counter];
	double windows = (double)MAX(span, COUNTER_WINDOW) / (double)COUNTER_WINDOW;

	return judge_count(info->cause, rise, (uint64_t)(info->threshold * windows), saturated);
}

enum severity judge_total(enum counter counter, uint64_t total, bool saturated)
{
	const struct counter_info *info = &counter_table[counter];

	return judge_count(info->cause, total, info->total_threshold, saturated);
}
