/* A record's nodes and links, without its tables and counters. */
#include <stdlib.h>

#include "gsad/fabric/fabric.h"

#define PARTS_LEFT \
	(PART_LFT | PART_MFT | PART_COUNTERS | PART_PKEYS | PART_SL2VL | PART_MEMBERS | PART_PATHS)

static bool copy_attribute(uint8_t **copy, const uint8_t *data)
{
	*copy = data ? malloc(SMP_DATA_SIZE) : NULL;
	return !data || (*copy && memcpy(*copy, data, SMP_DATA_SIZE));
}

static bool copy_port(struct fabric_port *copy, const struct fabric_port *port)
{
	*copy = (struct fabric_port){
		.guid = port->guid,
		.node = copy->node,
		.number = port->number,
		.have = port->have & (uint16_t)~PARTS_LEFT,
		.lid = port->lid,
		.lmc = port->lmc,
		.state = port->state,
		.physical_state = port->physical_state,
		.widths = port->widths,
		.speeds = port->speeds,
		.rate = port->rate,
	};
	return copy_attribute(&copy->info, port->info);
}

struct fabric_node *fabric_add_copy(struct fabric *fabric, const struct fabric_node *node)
{
	struct fabric_node *copy = fabric_add_node(fabric, node->type, node->port_count), blank;
	bool whole;

	if (!copy)
		return NULL;
	blank = *copy;
	*copy = *node;
	copy->index = blank.index;
	copy->ports = blank.ports;
	copy->have &= (uint16_t)~PARTS_LEFT;
	copy->lft_size = copy->mft_size = 0;
	copy->lft = NULL;
	copy->mft = NULL;
	copy->identifier = NULL;
	copy->name = node->name ? strdup(node->name) : NULL;
	whole = copy_attribute(&copy->switch_info, node->switch_info);
	fabric_for_all_ports(port, node)
		whole &= copy_port(&copy->ports[port->number], port);
	return whole && (copy->name || !node->name) ? copy : NULL;
}

int fabric_copy(struct fabric *copy, const struct fabric *fabric)
{
	int err = 0;

	fabric_for_each_node(node, fabric) {
		struct fabric_node *added = fabric_add_copy(copy, node);

		if (!added)
			return -ENOMEM;
		fabric_for_each_port(port, node) {
			added->ports[port->number].peer = port->peer;
			added->ports[port->number].peer_port = port->peer_port;
		}
	}
	for (uint32_t i = 0; i < fabric->manager_count && !err; i++)
		err = fabric_add_manager(copy, fabric->managers[i]);
	for (uint32_t i = 0; i < fabric->gap_count && !err; i++)
		if (!(fabric->gaps[i].part & PARTS_LEFT))
			err = fabric_add_gap(copy, fabric->gaps[i]);
	copy->origin = fabric->origin;
	copy->origin_port = fabric->origin_port;
	/* Nodes that come later will lack their firmware. */
	copy->have = fabric->have & (uint16_t) ~(PARTS_LEFT | PART_FIRMWARE);
	return err ?: fabric_index(copy);
}
