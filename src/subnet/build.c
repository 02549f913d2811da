#include "build.h"

#include <stdlib.h>

#include "gsad/node/link.h"
#include "gsad/node/name_index.h"
#include "gsad/node/switch.h"

/* Locally administered, so no vendor's. */
#define FIRST_SPARE_GUID UINT64_C(0x0200000000000001)

struct builder {
	struct node_set *nodes;
	const struct fabric *fabric;
	uint64_t spare_guid;
};

static struct link_rate best_rate(const struct fabric_port *port)
{
	return port->widths ? fabric_port_best_rate(port) : port->rate;
}

static bool runs_at_its_best(const struct fabric_port *port)
{
	const struct speed_bits speeds = speeds_up_to(port->rate.speed);

	return !port->widths || (port->widths == widths_up_to(port->rate) &&
				 !memcmp(&port->speeds, &speeds, sizeof(speeds)));
}

static struct link_rate best_of_node(const struct fabric_node *source)
{
	struct link_rate best = { WIDTH_4X, SPEED_SDR };

	fabric_for_each_port(port, source) {
		enum link_speed speed =
			runs_at_its_best(port) ? port->rate.speed : best_rate(port).speed;

		best.speed = MAX(best.speed, speed);
	}
	return best;
}

/*
 * A cable makes its ports support its rate.
 * One of which nothing is known is like the node's best.
 */
static void support_rates(struct node *node, const struct fabric_node *source)
{
	struct link_rate best = { 0 };

	node_for_each_port(port, node) {
		const struct fabric_port *described = &source->ports[port->number];
		struct link_rate own;

		if (described->peer_port && runs_at_its_best(described))
			continue;
		own = best_rate(described);
		if (!own.width && !best.width)
			best = best_of_node(source);
		link_support(port, own.width ? own : best);
		link_power_on(port);
	}
}

static bool is_free(const struct builder *builder, uint64_t guid)
{
	return guid && !fabric_node_by_guid(builder->fabric, guid) &&
	       !node_set_port_by_guid(builder->nodes, guid);
}

static uint64_t spare_guid(struct builder *builder)
{
	while (!is_free(builder, builder->spare_guid))
		builder->spare_guid++;
	return builder->spare_guid++;
}

/* Vendors and ibsim count up from the node's GUID. */
static uint64_t invent_guid(struct builder *builder, const struct node_port *port)
{
	uint64_t guid = port->node->guid + port->number;

	return !port->number || is_free(builder, guid) ? guid : spare_guid(builder);
}

static int address_port(struct builder *builder, struct node_port *port,
			const struct fabric_port *described)
{
	port->guid = described->guid ?: invent_guid(builder, port);
	port->known_lid = described->lid;
	port->known_lmc = described->lmc;
	if (node_set_port_by_guid(builder->nodes, port->guid))
		return 0; /* a duplicate, which only its place tells from the first */
	return map_put(&builder->nodes->ports_by_guid, port->guid, port);
}

static int add_node(struct builder *builder, const struct fabric_node *source)
{
	struct node_set *nodes = builder->nodes;
	struct node *node = node_create(source->type, source->port_count);

	if (!node)
		return -ENOMEM;
	node->nodes = nodes;
	node->index = nodes->count++;
	nodes->all[node->index] = node;
	node->switch_index = nodes->switch_count;
	nodes->switch_count += node_is_switch(node);

	node->guid = source->guid;
	node->system_guid = source->system_guid;
	node->vendor_id = source->vendor_id;
	node->device_id = source->device_id;
	memcpy(node->description, source->description,
	       strnlen(source->description, NODE_DESCRIPTION_SIZE));
	if (node->sw)
		switch_info_set_enhanced_port0(node->sw->info, source->enhanced_port0);
	support_rates(node, source);

	node_for_each_end_port(port, node)
		if (address_port(builder, port, &source->ports[port->number]))
			return -ENOMEM;
	node->identifier = source->identifier ? strdup(source->identifier) : NULL;
	node->name = source->name ? strdup(source->name) : NULL;
	return (source->identifier && !node->identifier) || (source->name && !node->name) ? -ENOMEM
											  : 0;
}

static void add_cable(struct node_port *a, struct node_port *b, struct link_rate rate)
{
	link_connect(a, b, rate.width ? rate : (struct link_rate){ WIDTH_4X, SPEED_SDR });
}

static bool leads_to_silence(const struct fabric_port *port)
{
	return port->state > PORT_DOWN && !port->peer_port;
}

/* A link is up only with something at its far end. */
static int add_silent_node(struct builder *builder, struct node_port *near, struct link_rate rate)
{
	struct fabric_port ports[2] = { [1] = { .number = 1, .rate = rate } };
	const struct fabric_node source = {
		.type = NODE_ADAPTER,
		.port_count = 1,
		.guid = spare_guid(builder),
		.description = "silent node",
		.ports = ports,
	};

	ports[1].guid = source.guid;
	if (add_node(builder, &source))
		return -ENOMEM;
	add_cable(near, &builder->nodes->all[builder->nodes->count - 1]->ports[1], rate);
	return 0;
}

static int add_cables(struct builder *builder, const struct fabric_node *node)
{
	struct node **all = builder->nodes->all;

	fabric_for_each_port(port, node) {
		struct node_port *near = &all[node->index]->ports[port->number];

		if (fabric_starts_link(port))
			add_cable(near, &all[port->peer]->ports[port->peer_port],
				  fabric_link_rate(builder->fabric, port));
		else if (leads_to_silence(port) && add_silent_node(builder, near, port->rate))
			return -ENOMEM;
	}
	return 0;
}

int node_set_build(struct node_set *nodes, const struct fabric *fabric)
{
	struct builder builder = { nodes, fabric, FIRST_SPARE_GUID };
	size_t count = fabric->node_count;

	fabric_for_each_node(node, fabric)
		fabric_for_each_port(port, node)
			count += leads_to_silence(port);
	nodes->epoch = 1;
	nodes->all = calloc(count, sizeof(*nodes->all));
	nodes->names = name_index_create();
	if (!nodes->all || !nodes->names)
		return -ENOMEM;
	fabric_for_each_node(node, fabric)
		if (add_node(&builder, node))
			return -ENOMEM;
	fabric_for_each_node(node, fabric)
		if (add_cables(&builder, node))
			return -ENOMEM;
	return 0;
}

void node_set_free(struct node_set *nodes)
{
	for (uint32_t i = 0; i < nodes->count; i++)
		node_destroy(nodes->all[i]);
	free(nodes->all);
	name_index_destroy(nodes->names);
	map_clear(&nodes->ports_by_guid);
	map_clear(&nodes->path_sls);
}
