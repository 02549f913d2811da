/*
 * Checks LIDs. Unconnected subnets in one file may well use the same ones, but they share one
 * space once loaded: the origin's subnet keeps its own, and the others give way.
 */
#include <stdlib.h>

#include "draft.h"

struct end_port {
	uint32_t subnet; /* 0 is the origin's */
	uint32_t node;
	uint8_t number;
};

struct survey {
	struct draft *draft;
	uint32_t *switch_subnets; /* by node; one more than the subnet, so that 0 is "not seen" */
	uint32_t *queue;
	uint32_t subnet_count;
	struct end_port *ports; /* those that have a LID or will need one */
	uint32_t port_count;
	const struct end_port *owners[LID_UNICAST_MAX + 1];
};

static struct topology_port *port_of(const struct survey *survey, const struct end_port *port)
{
	return &survey->draft->topology->nodes[port->node].ports[port->number];
}

static struct place place_of(const struct survey *survey, const struct end_port *port)
{
	return draft_port_place(survey->draft, port->node, port->number);
}

static uint32_t subnet_of_switch(struct survey *survey, uint32_t start)
{
	const struct topology_node *nodes = survey->draft->topology->nodes;
	uint32_t *subnets = survey->switch_subnets;
	uint32_t queued = 0;

	if (!subnets[start]) {
		subnets[start] = ++survey->subnet_count;
		survey->queue[queued++] = start;
	}
	while (queued) {
		const struct topology_node *node = &nodes[survey->queue[--queued]];

		for (unsigned int i = 1; i <= node->port_count; i++) {
			uint32_t peer = node->ports[i].peer;

			if (node->ports[i].peer_port && nodes[peer].type == NODE_SWITCH &&
			    !subnets[peer]) {
				subnets[peer] = subnets[start];
				survey->queue[queued++] = peer;
			}
		}
	}
	return subnets[start] - 1;
}

static int add_port(struct survey *survey, uint32_t subnet, uint32_t node, unsigned int number)
{
	struct end_port *ports = array_grow(survey->ports, survey->port_count, sizeof(*ports));

	if (!ports)
		return error_no_memory(survey->draft->error);
	survey->ports = ports;
	ports[survey->port_count++] = (struct end_port){ subnet, node, (uint8_t)number };
	return 0;
}

static bool is_origin(const struct topology *topology, uint32_t node, unsigned int number)
{
	return node == topology->origin && number == topology->origin_port;
}

/* Only switches forward, so two adapters that are cabled to each other are a subnet. */
static int survey_port(struct survey *survey, uint32_t node, unsigned int number)
{
	const struct topology *topology = survey->draft->topology;
	const struct topology_port *port = &topology->nodes[node].ports[number];
	uint32_t subnet;
	int status;

	if (!number)
		return add_port(survey, subnet_of_switch(survey, node), node, number);
	if (!port->peer_port)
		return port->lid ? add_port(survey, UINT32_MAX, node, number) : 0;
	if (topology->nodes[port->peer].type == NODE_SWITCH)
		return add_port(survey, subnet_of_switch(survey, port->peer), node, number);

	/* One of the two ends adds both. */
	if (is_origin(topology, port->peer, port->peer_port) ||
	    (!is_origin(topology, node, number) &&
	     port->guid > topology->nodes[port->peer].ports[port->peer_port].guid))
		return 0;
	subnet = survey->subnet_count++;
	status = add_port(survey, subnet, node, number);
	return status ? status : add_port(survey, subnet, port->peer, port->peer_port);
}

static int compare_ports(const void *left, const void *right)
{
	const struct end_port *a = left, *b = right;

	if (a->subnet != b->subnet)
		return a->subnet < b->subnet ? -1 : 1;
	if (a->node != b->node)
		return a->node < b->node ? -1 : 1;
	return a->number - b->number;
}

static int survey_ports(struct survey *survey)
{
	const struct topology *topology = survey->draft->topology;
	int status = survey_port(survey, topology->origin, topology->origin_port);

	for (uint32_t i = 0; i < topology->node_count; i++) {
		const struct topology_node *node = &topology->nodes[i];

		for (unsigned int p = first_end_port(node); !status && p <= last_end_port(node);
		     p++) {
			if (!is_origin(topology, i, p))
				status = survey_port(survey, i, p);
		}
	}
	if (!status && survey->ports)
		qsort(survey->ports, survey->port_count, sizeof(*survey->ports), compare_ports);
	return status;
}

/* Returns 1 if an earlier subnet has one of the port's LIDs. */
static int claim_lids(struct survey *survey, const struct end_port *port)
{
	unsigned int first = port_of(survey, port)->lid;
	int clash = 0;

	for (unsigned int lid = first; first && lid < first + BIT(port_of(survey, port)->lmc);
	     lid++) {
		const struct end_port *owner = survey->owners[lid];

		if (owner && owner->subnet == port->subnet) {
			struct place here = place_of(survey, port);

			return draft_fail(
				survey->draft, here, "duplicate LID %u, first used on %s", lid,
				draft_refer(survey->draft, here, place_of(survey, owner)).text);
		}
		clash |= !!owner;
		survey->owners[lid] = port;
	}
	return clash;
}

static int check_lids(struct survey *survey)
{
	const struct end_port *first_moved = NULL;
	uint64_t needed = 0;
	uint32_t moved = 0;

	for (uint32_t i = 0; i < survey->port_count; i++) {
		const struct end_port *end = &survey->ports[i];
		struct topology_port *port = port_of(survey, end);
		int clash = claim_lids(survey, end);

		if (clash < 0)
			return clash;
		if (clash) {
			port->lid = port->lmc = 0;
			first_moved = moved++ ? first_moved : end;
		}
		needed += BIT(port->lmc);
		if (needed > LID_UNICAST_MAX)
			return draft_fail(survey->draft, place_of(survey, end),
					  "over the limit of %d LIDs", LID_UNICAST_MAX);
	}
	if (first_moved)
		draft_warn(
			survey->draft, place_of(survey, first_moved),
			"another subnet in the file uses this LID; %u such port%s will get a new one",
			moved, moved == 1 ? "" : "s");
	return 0;
}

static void warn_of_subnets(struct survey *survey)
{
	for (uint32_t i = 0; i < survey->port_count; i++) {
		if (survey->ports[i].subnet != 1)
			continue;
		draft_warn(survey->draft, place_of(survey, &survey->ports[i]),
			   "the file has %u unconnected subnets, and this is in the second",
			   survey->subnet_count);
		return;
	}
}

int draft_settle_lids(struct draft *draft)
{
	uint32_t count = draft->topology->node_count;
	struct survey *survey = calloc(1, sizeof(*survey));
	uint32_t *scratch = calloc(count, 2 * sizeof(*scratch));
	int status = survey && scratch ? 0 : error_no_memory(draft->error);

	if (status)
		goto out;
	survey->draft = draft;
	survey->switch_subnets = scratch;
	survey->queue = scratch + count;
	status = survey_ports(survey);
	if (!status) {
		warn_of_subnets(survey);
		status = check_lids(survey);
	}
	free(survey->ports);
out:
	free(scratch);
	free(survey);
	return status;
}
