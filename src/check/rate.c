/* Links that run below what their ends support, what they ran at before, or their like. */
#include <stdlib.h>

#include "checker.h"
#include "gsad/check/link.h"
#include "gsad/check/verdict.h"

/* A slower rate is a site's choice, unless this many times more of the like links run faster. */
#define OUTNUMBERED 3

struct link {
	const struct fabric_port *port;
	uint64_t like;
	struct link_rate rate;
};

static void report(struct checker *checker, const struct fabric_port *port, enum severity severity,
		   const char *standard, struct link_rate right, const char *advice)
{
	char name[LINK_RATE_NAME_SIZE], right_name[LINK_RATE_NAME_SIZE];
	struct link_rate rate = fabric_link_rate(checker->fabric, port);

	finding_advise(checker_report_link(checker, port, severity, NULL, "runs at %s, but %s %s",
					   link_rate_name(rate, name), standard,
					   link_rate_name(right, right_name)),
		       "%s", advice ? advice : rate_advice(rate, right));
}

static struct link_rate rate_before(const struct checker *checker, const struct fabric_port *port)
{
	const struct fabric_port *old = match_port_before(&checker->baseline, port);

	if (!old || !old->peer_port)
		return (struct link_rate){ 0 };
	return fabric_link_rate(checker->baseline.before, old);
}

/* Returns whether it found a fault. */
static bool judge_alone(struct checker *checker, const struct fabric_port *port)
{
	struct link_rate rate = fabric_link_rate(checker->fabric, port);
	struct link_rate best = fabric_link_best_rate(checker->fabric, port);
	struct link_rate before = rate_before(checker, port);

	if (link_runs_slow(checker->fabric, port))
		report(checker, port, SEVERITY_ERROR, "both ends support", best, NULL);
	else if (rate_is_below(rate, before))
		report(checker, port, SEVERITY_ERROR, "the baseline has", before, NULL);
	else
		return false;
	return true;
}

/* Links are alike if they join the same tiers, and the same model of adapter if any. */
static uint64_t like_of(const struct checker *checker, const struct fabric_port *port)
{
	uint64_t ends[2];

	for (int i = 0; i < 2; i++) {
		const struct fabric_node *node =
			&checker->fabric->nodes[i ? port->peer : port->node];

		ends[i] = fabric_is_switch(node) ? checker->tiers.level[node->index]
						 : (uint64_t)FABRIC_MAX_NODES + node->device_id;
	}
	return MIN(ends[0], ends[1]) << 32 | MAX(ends[0], ends[1]);
}

static bool has_like(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_node *near = &fabric->nodes[port->node];
	const struct fabric_node *far = &fabric->nodes[port->peer];

	return near != far && (fabric_is_switch(near) || fabric_is_host(near)) &&
	       (fabric_is_switch(far) || fabric_is_host(far));
}

/* Like with like, and the fastest first. */
static int compare_links(const void *first, const void *second)
{
	const struct link *a = first, *b = second;
	uint32_t a_rate = link_rate_data_mbps(a->rate), b_rate = link_rate_data_mbps(b->rate);

	if (a->like != b->like)
		return a->like < b->like ? -1 : 1;
	if (a_rate != b_rate)
		return a_rate > b_rate ? -1 : 1;
	if (a->port->node != b->port->node)
		return a->port->node < b->port->node ? -1 : 1;
	return a->port->number - b->port->number;
}

/* A whole switch of slower links is an older rack, and no fault. */
static bool is_odd_at(const struct checker *checker, const struct link *link, uint32_t node)
{
	unsigned int faster = 0, others = 0;

	fabric_for_each_port(port, &checker->fabric->nodes[node]) {
		if (!port->peer_port || like_of(checker, port) != link->like)
			continue;
		if (rate_is_below(link->rate, fabric_link_rate(checker->fabric, port)))
			faster++;
		else
			others++;
	}
	return faster && faster >= others;
}

static struct link_rate fastest_beside(const struct fabric *fabric, const struct link *link)
{
	struct link_rate fastest = link->rate;

	fabric_for_each_port(port, &fabric->nodes[link->port->node])
		if (port->peer_port && port->peer == link->port->peer &&
		    rate_is_below(fastest, fabric_link_rate(fabric, port)))
			fastest = fabric_link_rate(fabric, port);
	return fastest;
}

/* Sites do fit the odd host with a slower adapter, such as HDR100 among HDR. */
static void report_odd(struct checker *checker, const struct link *link, const char *standard,
		       struct link_rate usual)
{
	bool at_best = fabric_link_best_rate(checker->fabric, link->port).width;
	bool by_choice = at_best && !link_joins_switches(checker->fabric, link->port) &&
			 2 * link_rate_data_mbps(link->rate) >= link_rate_data_mbps(usual);

	report(checker, link->port, by_choice ? SEVERITY_WARNING : SEVERITY_ERROR, standard, usual,
	       at_best ? "one end supports no more: check its model, firmware and settings" : NULL);
}

static void judge_among(struct checker *checker, const struct link *link, struct link_rate usual)
{
	struct link_rate beside = fastest_beside(checker->fabric, link);

	if (judge_alone(checker, link->port))
		return;
	if (rate_is_below(link->rate, usual) && (is_odd_at(checker, link, link->port->node) ||
						 is_odd_at(checker, link, link->port->peer)))
		report_odd(checker, link, "similar links run at", usual);
	else if (rate_is_below(link->rate, beside))
		report_odd(checker, link, "a parallel link runs at", beside);
}

static size_t same_rate_run(const struct link *links, size_t count)
{
	size_t length = 1;

	while (length < count && links[length].like == links->like &&
	       !rate_is_below(links[length].rate, links->rate))
		length++;
	return length;
}

static void judge_sorted(struct checker *checker, const struct link *links, size_t count)
{
	const struct link *usual = NULL;
	size_t usual_count = 0, length;

	for (size_t first = 0; first < count; first += length) {
		const struct link *run = &links[first];

		length = same_rate_run(run, count - first);
		if (!usual || usual->like != run->like || length > usual_count) {
			usual = run;
			usual_count = length;
		}
		for (size_t i = 0; i < length; i++)
			judge_among(checker, &run[i],
				    length * OUTNUMBERED <= usual_count ? usual->rate : run->rate);
	}
}

static void judge_rates(struct checker *checker)
{
	const struct fabric *fabric = checker->fabric;
	struct link *links = checker_alloc(checker, fabric_link_count(fabric), sizeof(*links));
	size_t count = 0, unknown = 0, unbounded = 0;

	if (!links)
		return;
	fabric_for_each_link(port, fabric) {
		struct link_rate rate = fabric_link_rate(fabric, port);

		unknown += !rate.width;
		unbounded += !fabric_link_best_rate(fabric, port).width;
		if (rate.width && has_like(fabric, port))
			links[count++] = (struct link){ port, like_of(checker, port), rate };
		else
			judge_alone(checker, port);
	}
	qsort(links, count, sizeof(*links), compare_links);
	judge_sorted(checker, links, count);
	free(links);
	if (unknown > count)
		checker_omit(checker, NULL, "no rates were read");
	else if (2 * unbounded > count + unknown)
		checker_omit(checker, "supported rates", "no PortInfo was read");
}

const struct check check_rate = {
	.name = "rate",
	.run = judge_rates,
};
