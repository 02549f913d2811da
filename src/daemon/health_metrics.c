#include "health.h"

#define BYTES_PER_MEGABIT 125000

/* BIT(check) for each one that fails. */
static uint64_t failed_checks(const struct watch *watch)
{
	struct health_finding findings[HEALTH_MAX_FINDINGS];
	size_t count =
		health_judge(&watch->monitor.health, timers_now(watch->monitor.timers), findings);
	uint64_t failed = 0;

	while (count--)
		failed |= BIT(findings[count].check);
	return failed;
}

static void link_info(const struct metrics_page *page, const struct watch *watch)
{
	const struct node_port *local = watch->monitor.local;

	metrics_sample(page, 1, "port", watch->name, "link_layer",
		       link_layer_name(watch->id.link_layer), "node",
		       local ? local->node->description : watch->description, NULL);
}

static void link_state(const struct metrics_page *page, const struct watch *watch)
{
	const struct health *health = &watch->monitor.health;

	metrics_sample(page, health->gone ? 0 : health->state, "port", watch->name, NULL);
}

static void link_rate(const struct metrics_page *page, const struct watch *watch)
{
	const struct health *health = &watch->monitor.health;
	uint64_t mbps =
		health->gone || health->state <= PORT_DOWN ? 0 : link_rate_mbps(health->rate);

	metrics_sample(page, mbps * BYTES_PER_MEGABIT, "port", watch->name, NULL);
}

static void link_downs(const struct metrics_page *page, const struct watch *watch)
{
	metrics_sample(page, watch->monitor.health.downs, "port", watch->name, NULL);
}

static void link_errors(const struct metrics_page *page, const struct watch *watch)
{
	const struct health *health = &watch->monitor.health;

	for (size_t i = 0; i < health->counter_count; i++)
		metrics_sample(page, health->counters[i].total, "port", watch->name, "counter",
			       health->counters[i].name, NULL);
}

static void link_findings(const struct metrics_page *page, const struct watch *watch)
{
	uint64_t failed = failed_checks(watch);

	for (enum health_check check = 0; check < CHECK_COUNT; check++)
		metrics_sample(page, failed >> check & 1, "port", watch->name, "check",
			       health_check_name(check), NULL);
}

static const struct {
	const char *name, *help;
	void (*sample)(const struct metrics_page *page, const struct watch *watch);
} families[] = {
	{ "link_info", "A watched port.", link_info },
	{ "link_state", "0 gone, 1 Down, 2 Init, 3 Armed, 4 Active.", link_state },
	{ "link_rate_bytes_per_second", "The nominal rate; 0 if down or unknown.", link_rate },
	{ "link_downs_total", "Times that the link went down.", link_downs },
	{ "link_errors_total", "Rise of an error counter, across its resets.", link_errors },
	{ "link_finding", "1 while the port fails this health check.", link_findings },
};

void health_write_metrics(const struct list *watches, struct metrics_page *page)
{
	bool healthy = !list_empty(watches);
	const struct watch *watch;

	list_for_each(watch, watches, link)
		healthy &= !failed_checks(watch);
	metrics_single(page, "healthy", "1 if there is a port, and none has a finding.", healthy);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		metrics_family(page, families[i].name, families[i].help);
		list_for_each(watch, watches, link)
			families[i].sample(page, watch);
	}
}
