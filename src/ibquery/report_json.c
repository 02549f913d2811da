#include "report.h"

#include <stdlib.h>

static json_t *description_json(const struct found_node *node)
{
	return json_text(node->description, NODE_DESCRIPTION_SIZE);
}

static json_t *route_json(const struct dr_path *route)
{
	char text[DR_PATH_TEXT_SIZE];

	return json_string(dr_path_text(route, text));
}

static json_t *port_json(const struct found_port *port)
{
	const struct found_port *end_port = end_port_of(port);
	json_t *object = json_pack("{si so si si ss ss}", "port", port->number, "guid",
				   json_identifier(end_port->guid), "lid", end_port->lid, "lmc",
				   end_port->lmc, "state", port_state_name(port->state),
				   "physical_state", physical_state_name(port->physical_state));

	if (port->counts)
		json_object_set_new(object, "counters", counts_json(port->counts));
	return object;
}

static json_t *node_row(const void *context, size_t index)
{
	const struct found_node *node = ((const struct discovery *)context)->nodes[index];
	json_t *ports = json_array();

	for (unsigned int number = 0; number <= node->port_count; number++)
		if (node->type == NODE_SWITCH || node->ports[number].guid)
			json_array_append_new(ports, port_json(&node->ports[number]));
	return json_pack("{so ss so so so so si so so}", "guid", json_identifier(node->guid),
			 "type", node_type_name(node->type), "description", description_json(node),
			 "system_guid", json_identifier(node_info_system_guid(node->info)),
			 "vendor_id", json_sprintf("0x%06x", node_info_vendor_id(node->info)),
			 "device_id", json_sprintf("0x%04x", node_info_device_id(node->info)),
			 "port_count", node->port_count, "route", route_json(&node->route), "ports",
			 ports);
}

static json_t *link_row(const void *context, size_t index)
{
	const struct found_port *from = ((const struct found_port *const *)context)[index];

	return json_pack("{so si so si so so sb ss?}", "from_guid",
			 json_identifier(from->node->guid), "from_port", from->number, "to_guid",
			 json_identifier(from->peer->node->guid), "to_port", from->peer->number,
			 "rate", json_link_rate(link_rate_of(from)), "best_rate",
			 json_link_rate(link_best_rate(from)), "slow", link_is_slow(from),
			 "failure", link_failure(from));
}

static json_t *problem_row(const void *context, size_t index)
{
	const struct problem *problem = (const struct problem *)context + index;
	const struct found_node *node = problem->port->node;

	return json_pack("{so ss ss so so si sb}", "route", route_json(&problem->route), "request",
			 problem->request, "reason", problem->reason, "guid",
			 json_identifier(node->guid), "description", description_json(node), "port",
			 problem->port->number, "behind_port", problem->beyond);
}

int report_json(struct query *query, const struct discovery *found)
{
	const struct found_port **links = calloc(found->link_count + 1, sizeof(*links));
	const struct output_list lists[] = {
		{ "nodes", found->node_count, node_row, found },
		{ "links", found->link_count, link_row, links },
		{ "problems", found->problem_count, problem_row, found->problems },
	};
	int nodes[NODE_ROUTER + 1] = { 0 };
	size_t count = 0;

	if (!links)
		return error_no_memory(&query->error);
	for (size_t i = 0; i < found->node_count; i++) {
		nodes[found->nodes[i]->type]++;
		for (const struct found_port *port = first_port(found->nodes[i]); port;
		     port = next_port(port))
			if (starts_link(port))
				links[count++] = port;
	}
	output_lists(OUTPUT_JSON,
		     json_pack("{so si si si si}", "origin_guid",
			       json_identifier(found->origin->node->guid), "origin_port",
			       found->origin->number, "switches", nodes[NODE_SWITCH], "adapters",
			       nodes[NODE_ADAPTER], "routers", nodes[NODE_ROUTER]),
		     lists, ARRAY_SIZE(lists));
	free(links);
	return 0;
}
