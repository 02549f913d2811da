/* Nodes, links and problems, a row at a time. */
#include <stdlib.h>

#include "gsad/check/link.h"
#include "gsad/cli/output.h"
#include "gsad/fabric/gap.h"
#include "gsad/formats/write.h"

struct links {
	const struct fabric *fabric;
	const struct fabric_port **starts;
};

static json_t *description_json(const struct fabric_node *node)
{
	return json_text(node->description, NODE_DESCRIPTION_SIZE);
}

static json_t *route_json(const struct fabric *fabric, const struct fabric_node *node)
{
	char text[DR_PATH_TEXT_SIZE];
	struct dr_path path = { 0 };

	if (node->index != fabric->origin &&
	    !fabric_path_to(fabric, &node->ports[node->entry_port], &path))
		return json_null();
	return json_string(dr_path_text(&path, text));
}

static json_t *port_json(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_port *end = fabric_end_port(fabric, port);

	return json_of({ "port", json_count(port->number) }, { "guid", json_identifier(end->guid) },
		       { "lid", json_count(end->lid) }, { "lmc", json_count(end->lmc) },
		       { "state", json_string(port_state_name(port->state)) },
		       { "physical_state", json_string(physical_state_name(port->physical_state)) },
		       { "counters", port->counters ? counts_json(port->counters) : NULL });
}

static json_t *node_row(const void *context, size_t index)
{
	const struct fabric *fabric = context;
	const struct fabric_node *node = &fabric->nodes[index];
	json_t *ports = json_array();

	fabric_for_all_ports(port, node)
		if (fabric_is_switch(node) || port->guid || port->peer_port)
			json_array_append_new(ports, port_json(fabric, port));
	return json_of({ "guid", json_identifier(node->guid) },
		       { "type", json_string(node_type_name(node->type)) },
		       { "description", description_json(node) },
		       { "name", node->name ? json_text(node->name, strlen(node->name)) : NULL },
		       { "system_guid", json_identifier(node->system_guid) },
		       { "vendor_id", json_sprintf("0x%06x", node->vendor_id) },
		       { "device_id", json_sprintf("0x%04x", node->device_id) },
		       { "port_count", json_count(node->port_count) },
		       { "route", route_json(fabric, node) }, { "ports", ports });
}

static json_t *link_row(const void *context, size_t index)
{
	const struct links *links = context;
	const struct fabric *fabric = links->fabric;
	const struct fabric_port *from = links->starts[index];
	const char *failure = link_fault(fabric, from);

	return json_of({ "from_guid", json_identifier(fabric->nodes[from->node].guid) },
		       { "from_port", json_count(from->number) },
		       { "to_guid", json_identifier(fabric->nodes[from->peer].guid) },
		       { "to_port", json_count(from->peer_port) },
		       { "rate", json_link_rate(fabric_link_rate(fabric, from)) },
		       { "best_rate", json_link_rate(fabric_link_best_rate(fabric, from)) },
		       { "slow", json_boolean(link_runs_slow(fabric, from)) },
		       { "failure", failure ? json_string(failure) : json_null() });
}

static json_t *problem_row(const void *context, size_t index)
{
	const struct fabric *fabric = context;
	const struct fabric_gap *gap = &fabric->gaps[index];
	const struct fabric_node *node = &fabric->nodes[gap->node];
	char route[DR_PATH_TEXT_SIZE];

	return json_of({ "route", json_string(gap_route(fabric, gap, route)) },
		       { "request", json_string(fabric_part_name(gap->part)) },
		       { "reason", json_string(fabric_gap_reason(gap)) },
		       { "guid", json_identifier(node->guid) },
		       { "description", description_json(node) }, { "port", json_count(gap->port) },
		       { "behind_port", json_boolean(gap_is_beyond(gap)) });
}

static json_t *summary(const struct fabric *fabric)
{
	uint32_t nodes[NODE_ROUTER + 1] = { 0 };

	fabric_for_each_node(node, fabric)
		nodes[node->type]++;
	return json_of({ "origin_guid", json_identifier(fabric->nodes[fabric->origin].guid) },
		       { "origin_port", json_count(fabric->origin_port) },
		       { "switches", json_count(nodes[NODE_SWITCH]) },
		       { "adapters", json_count(nodes[NODE_ADAPTER]) },
		       { "routers", json_count(nodes[NODE_ROUTER]) });
}

int json_write(const struct fabric *fabric)
{
	uint32_t count = fabric_link_count(fabric), added = 0;
	const struct links links = { fabric, calloc(count + 1, sizeof(*links.starts)) };
	const struct output_list lists[] = {
		{ "nodes", fabric->node_count, node_row, fabric },
		{ "links", count, link_row, &links },
		{ "problems", fabric->gap_count, problem_row, fabric },
	};

	if (!links.starts)
		return -ENOMEM;
	fabric_for_each_link(port, fabric)
		links.starts[added++] = port;
	output_lists(OUTPUT_JSON, summary(fabric), lists, ARRAY_SIZE(lists));
	free(links.starts);
	return 0;
}
