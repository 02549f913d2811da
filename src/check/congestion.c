/*
 * Ports that wait to transmit, or give up and discard. Credits make the waiting spread backwards,
 * so each is followed in the direction of its traffic to the link where it starts.
 */
#include <limits.h>
#include <stdlib.h>

#include "reading.h"

/* PortXmitWait counts ticks of a few nanoseconds, so this is some per cent of the time. */
#define WAIT_PER_SECOND 1e7

/* A link that carries this share of its rate is itself the limit, and not its receiver. */
#define FULL_SHARE 0.8
#define BITS_PER_MEGABIT 1e6

/* The ports that one walk has passed. */
struct queue {
	const struct fabric_port *head;
	struct queue *joins; /* an earlier one that it ran into, and that now counts its ports */
	size_t ports;
};

static double per_second(const struct checker *checker, const struct fabric_port *port,
			 enum counter counter)
{
	struct reading rise;

	if (!reading_rise(checker, port, counter, &rise) || !rise.span)
		return 0;
	return (double)rise.count * (double)SECOND / (double)rise.span;
}

static double waiting(const struct checker *checker, const struct fabric_port *port)
{
	return per_second(checker, port, COUNTER_XMIT_WAIT);
}

static bool is_full(const struct checker *checker, const struct fabric_port *port)
{
	double capacity = link_rate_data_mbps(port->rate) * BITS_PER_MEGABIT;
	double carried = per_second(checker, port, COUNTER_XMIT_DATA) * PMA_WORD_SIZE * CHAR_BIT;

	return capacity > 0 && carried > FULL_SHARE * capacity;
}

static bool is_congested(const struct checker *checker, const struct fabric_port *port)
{
	return port->peer_port && (waiting(checker, port) >= WAIT_PER_SECOND ||
				   reading_judge(checker, port, COUNTER_XMIT_DISCARDS).severity);
}

/* The port of the next switch that holds @port up, or NULL. Traffic that descends never climbs. */
static const struct fabric_port *held_by(const struct checker *checker,
					 const struct fabric_port *port)
{
	const struct fabric_port *entry = fabric_peer(checker->fabric, port), *worst = NULL;
	const struct fabric_node *node = fabric_node_of(checker->fabric, entry);
	bool descends = tiers_leads_up(&checker->tiers, entry);

	if (!fabric_is_switch(node) || checker_link_cause(checker, port))
		return NULL;
	fabric_for_each_port(next, node) {
		if (next == entry || (descends && tiers_leads_up(&checker->tiers, next)) ||
		    !is_congested(checker, next))
			continue;
		if (!worst || waiting(checker, next) > waiting(checker, worst))
			worst = next;
	}
	return worst;
}

static void follow(struct checker *checker, struct map *passed, struct queue *queue,
		   const struct fabric_port *port)
{
	for (; port; port = held_by(checker, port)) {
		struct queue *other = map_get(passed, (uintptr_t)port);

		if (other == queue)
			return;
		if (other) {
			queue->joins = other->joins ? other->joins : other;
			queue->joins->ports += queue->ports;
			return;
		}
		if (map_put(passed, (uintptr_t)port, queue)) {
			checker_no_memory(checker);
			return;
		}
		queue->head = port;
		queue->ports++;
	}
}

static void describe(const struct checker *checker, struct finding *finding,
		     const struct queue *queue)
{
	struct reading discards = reading_judge(checker, queue->head, COUNTER_XMIT_DISCARDS);
	double wait = waiting(checker, queue->head);

	finding_append(finding, "congestion starts at %s, with ",
		       port_label(checker->fabric, queue->head).text);
	if (wait >= WAIT_PER_SECOND)
		finding_append(finding, "PortXmitWait rising by %.1e a second%s", wait,
			       discards.severity ? " and " : "");
	if (discards.severity)
		reading_describe(finding, &discards);
	if (queue->ports > 1)
		finding_append(finding, ", and holds up %zu more port%s", queue->ports - 1,
			       plural(queue->ports - 1));
}

static void report(struct checker *checker, const struct queue *queue)
{
	const struct fabric_node *receiver = &checker->fabric->nodes[queue->head->peer];
	struct finding *finding = checker_link_cause(checker, queue->head);

	if (finding) {
		finding_append(finding, "; ");
		describe(checker, finding, queue);
		return;
	}
	finding = checker_add(checker, SEVERITY_WARNING, "congestion",
			      "%s: ", link_label(checker->fabric, queue->head).text);
	describe(checker, finding, queue);
	checker_blame_link(checker, finding, queue->head);
	if (finding)
		finding->blame = BLAME_FABRIC;
	if (fabric_is_switch(receiver))
		finding_advise(finding, "too much is routed over this link: see ibquery routes");
	else if (is_full(checker, queue->head))
		finding_advise(
			finding,
			"%s is sent more than its link carries: look at the jobs that send to it",
			node_label(receiver).text);
	else
		finding_advise(finding,
			       "%s takes less than it is sent: check its job and its PCIe link",
			       node_label(receiver).text);
}

static size_t count_congested(struct checker *checker)
{
	bool timed = false, stuck = false;
	struct reading rise;
	size_t count = 0;

	fabric_for_each_node(node, checker->fabric) {
		fabric_for_each_port(port, node) {
			count += is_congested(checker, port);
			if (!reading_rise(checker, port, COUNTER_XMIT_WAIT, &rise))
				continue;
			timed |= rise.span > 0;
			stuck |= rise.saturated && !rise.count;
		}
	}
	if (!timed)
		checker_omit(checker, "waiting", "it takes two readings, as with --wait");
	else if (stuck)
		checker_omit(checker, "waiting, on some ports", "PortXmitWait is at its ceiling");
	return count;
}

static void trace_congestion(struct checker *checker)
{
	struct queue *queues = checker_alloc(checker, count_congested(checker), sizeof(*queues));
	struct map passed = { 0 };
	size_t count = 0;

	if (!queues)
		return;
	fabric_for_each_node(node, checker->fabric)
		fabric_for_each_port(port, node)
			if (is_congested(checker, port))
				follow(checker, &passed, &queues[count++], port);
	for (size_t i = 0; i < count; i++)
		if (queues[i].head && !queues[i].joins)
			report(checker, &queues[i]);
	map_clear(&passed);
	free(queues);
}

const struct check check_congestion = {
	.name = "errors",
	.needs = PART_COUNTERS,
	.run = trace_congestion,
};
