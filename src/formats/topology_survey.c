/*
 * What a person who edited the file would want to hear, with its line. A real fabric can have
 * these faults too, so they stay in the record.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "topology_draft.h"

struct survey {
	struct draft *draft;
	/* All three lead to a port. Many adapters use one GUID for the node and its port. */
	struct map node_guids, port_guids, lids;
	uint32_t lids_needed;
};

static struct place place_of(const struct draft *draft, const struct fabric_port *port)
{
	return draft_port_place(draft, port->node, port->number);
}

static int survey_guid(struct draft *draft, struct map *owners, uint64_t guid,
		       struct fabric_port *port)
{
	const struct fabric_port *owner = map_get(owners, guid);
	struct place here;

	if (!owner)
		return guid && map_put(owners, guid, port) ? error_no_memory(draft->error) : 0;
	here = place_of(draft, port);
	draft_warn(draft, here, "duplicate GUID 0x%016" PRIx64 ", first used on %s", guid,
		   draft_refer(draft, here, place_of(draft, owner)).text);
	return 0;
}

static int survey_lids(struct survey *survey, struct fabric_port *port)
{
	struct draft *draft = survey->draft;

	for (unsigned int lid = port->lid; lid && lid < port->lid + BIT(port->lmc); lid++) {
		const struct fabric_port *owner = map_get(&survey->lids, lid);

		if (owner) {
			struct place here = place_of(draft, port);

			draft_warn(draft, here, "duplicate LID %u, first used on %s", lid,
				   draft_refer(draft, here, place_of(draft, owner)).text);
			break;
		}
		if (map_put(&survey->lids, lid, port))
			return error_no_memory(draft->error);
	}
	if (port->lid || port->peer_port || !port->number)
		survey->lids_needed += 1U << port->lmc;
	if (survey->lids_needed > LID_UNICAST_MAX)
		return draft_fail(draft, place_of(draft, port), "over the limit of %d LIDs",
				  LID_UNICAST_MAX);
	return 0;
}

static int survey_node(struct survey *survey, struct fabric_node *node)
{
	bool twin = map_get(&survey->node_guids, node->guid);
	int status = survey_guid(survey->draft, &survey->node_guids, node->guid, node->ports);

	fabric_for_each_end_port(port, node) {
		if (!status && !twin)
			status = survey_guid(survey->draft, &survey->port_guids, port->guid, port);
		if (!status)
			status = survey_lids(survey, port);
	}
	return status;
}

/* Marks the switches that @start is connected to. @queue has room for all nodes. */
static void flood(const struct fabric *fabric, uint32_t start, bool *reached, uint32_t *queue)
{
	uint32_t queued = 0;

	reached[start] = true;
	queue[queued++] = start;
	while (queued) {
		const struct fabric_node *node = &fabric->nodes[queue[--queued]];

		fabric_for_each_port(port, node) {
			if (port->peer_port && !reached[port->peer] &&
			    fabric_is_switch(&fabric->nodes[port->peer])) {
				reached[port->peer] = true;
				queue[queued++] = port->peer;
			}
		}
	}
}

static int survey_subnets(struct draft *draft)
{
	const struct fabric *fabric = draft->fabric;
	uint32_t *queue = calloc(fabric->node_count, sizeof(*queue) + sizeof(bool));
	uint32_t subnets = 0, second = 0;
	bool *reached;

	if (!queue)
		return error_no_memory(draft->error);
	reached = (bool *)(queue + fabric->node_count);
	fabric_for_each_node(node, fabric) {
		if (reached[node->index] || !fabric_is_switch(node))
			continue;
		flood(fabric, node->index, reached, queue);
		second = ++subnets == 2 ? node->index : second;
	}
	free(queue);
	if (subnets > 1)
		draft_warn(draft, draft->nodes[second].place,
			   "the file has %u unconnected subnets, and this is in the second",
			   subnets);
	return 0;
}

int draft_survey(struct draft *draft)
{
	struct survey survey = { .draft = draft };
	int status = 0;

	fabric_for_each_node(node, draft->fabric)
		if (!status)
			status = survey_node(&survey, node);
	map_clear(&survey.node_guids);
	map_clear(&survey.port_guids);
	map_clear(&survey.lids);
	return status ? status : survey_subnets(draft);
}
