#include "gsad/subnet/json.h"

#include "gsad/node/link.h"

json_t *node_reference(const struct node *node)
{
	const struct json_member members[] = {
		{ "node", node->name ? json_text(node->name, SIZE_MAX)
				     : json_text(node->description, NODE_DESCRIPTION_SIZE) },
		{ "guid", json_identifier(node->guid) },
	};

	return json_from(members);
}

json_t *port_reference(const struct node_port *port)
{
	json_t *object = node_reference(port->node);

	json_object_set_new(object, "port", json_count(port->number));
	return object;
}

json_t *soft_node_json(struct node *node)
{
	unsigned int links_up = 0;
	json_t *object = node_reference(node);
	uint16_t lid = 0;

	node_for_each_end_port(port, node)
		lid = lid ?: port_lid(port);
	node_for_each_physical_port(port, node)
		links_up += link_is_up(port);

	json_object_set_new(object, "type", json_string(node_type_name(node->type)));
	json_object_set_new(object, "lid", json_count(lid));
	json_object_set_new(object, "ports", json_count(node->port_count));
	json_object_set_new(object, "links_up", json_count(links_up));
	json_object_set_new(object, "muted", json_boolean(node->muted));
	return object;
}

json_t *soft_port_json(const struct node_port *port)
{
	enum physical_state physical = port_info_physical_state(port->info);
	bool end = port_is_end_port(port);
	const struct json_member members[] = {
		{ "port", json_count(port->number) },
		{ "state", json_string(port_state_name(port_state(port))) },
		{ "physical_state", json_string(physical_state_name(physical)) },
		{ "rate", link_is_up(port) ? json_link_rate(port_rate(port)) : json_null() },
		{ "lid", end ? json_count(port_lid(port)) : json_null() },
		{ "guid", end ? json_identifier(port->guid) : json_null() },
		{ "peer", port->peer ? port_reference(port->peer) : json_null() },
	};

	return json_from(members);
}

static json_t *command_json(const struct fault *fault)
{
	char command[128] = "";
	FILE *out = fmemopen(command, sizeof(command), "w");

	if (!out)
		return NULL;
	fault_print(fault, out);
	fclose(out);
	return json_string(command);
}

json_t *fault_json(const struct subnet *subnet, const struct standing_fault *standing)
{
	static const char *const names[] = {
		[FAULT_DOWN] = "down",	       [FAULT_FLAP] = "flap",
		[FAULT_RATE] = "rate",	       [FAULT_LOSS] = "loss",
		[FAULT_DELAY] = "delay",       [FAULT_MUTE] = "mute",
		[FAULT_RAMP] = "ramp",	       [FAULT_POWER_OFF] = "off",
		[FAULT_STALL] = "stall",       [FAULT_NODE_LOSS] = "loss",
		[FAULT_PLUG] = "plugged",      [FAULT_UNPLUG] = "unplugged",
		[FAULT_REPLACE] = "replaced",  [FAULT_GUID] = "guid",
		[FAULT_FIRMWARE] = "firmware", [FAULT_COUNTER_SET] = "set",
		[FAULT_COUNTER_ADD] = "added",
	};
	const struct fault *fault = &standing->fault;
	enum fault_kind kind = fault->kind;
	bool timed = kind == FAULT_FLAP || kind == FAULT_DELAY, ramp = kind == FAULT_RAMP;
	bool loss = kind == FAULT_LOSS || kind == FAULT_NODE_LOSS;
	bool count = kind == FAULT_COUNTER_SET || kind == FAULT_COUNTER_ADD;
	uint64_t left = fault_time_left(subnet, standing);
	const struct json_member members[] = {
		{ "fault", json_string(names[kind]) },
		{ "seconds", timed ? json_real((double)fault->time / SECOND) : NULL },
		{ "rate", kind == FAULT_RATE ? json_link_rate(fault->rate) : NULL },
		{ "percent", loss ? json_real(100 * fault->share) : NULL },
		{ "attribute", fault->attribute ? json_count(fault->attribute) : NULL },
		{ "counter", ramp || count ? json_string(counter_name(fault->counter)) : NULL },
		{ "per_second", ramp ? json_count(fault->amount) : NULL },
		{ "value", count ? json_count(fault->amount) : NULL },
		{ "seconds_left", left != TIME_NEVER ? json_real((double)left / SECOND) : NULL },
		{ "command", command_json(fault) },
	};

	return json_merge(fault->port ? port_reference(fault->port) : node_reference(fault->node),
			  json_from(members));
}
