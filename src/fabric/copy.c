/* A record's nodes and links, without its tables and counters. */
#include <stdlib.h>

#include "gsad/fabric/fabric.h"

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
		.have = port->have & (uint16_t)~PARTS_OF_DETAIL,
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
	copy->have &= (uint16_t)~PARTS_OF_DETAIL;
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
		if (!(fabric->gaps[i].part & PARTS_OF_DETAIL))
			err = fabric_add_gap(copy, fabric->gaps[i]);
	copy->origin = fabric->origin;
	copy->origin_port = fabric->origin_port;
	copy->have = fabric->have & (uint16_t)~PARTS_OF_DETAIL;
	return err ?: fabric_index(copy);
}

static void drop_node_detail(struct fabric_node *node)
{
	free(node->lft);
	free(node->mft);
	node->lft = NULL;
	node->mft = NULL;
	node->lft_size = node->mft_size = 0;
	node->have &= (uint16_t)~PARTS_OF_DETAIL;
	fabric_for_all_ports(port, node) {
		if (!port->pkeys && !port->sl2vl && !(port->have & PARTS_OF_DETAIL))
			continue; /* in a child, a write would copy the page */
		free(port->pkeys);
		free(port->sl2vl);
		free(port->counters);
		port->pkeys = NULL;
		port->sl2vl = NULL;
		port->counters = NULL;
		port->pkey_count = 0;
		port->sl2vl_varies = false;
		port->have &= (uint16_t)~PARTS_OF_DETAIL;
	}
}

void fabric_hide_detail(struct fabric *fabric)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < fabric->gap_count; i++)
		if (!(fabric->gaps[i].part & PARTS_OF_DETAIL))
			fabric->gaps[kept++] = fabric->gaps[i];
	fabric->gap_count = kept;
	fabric->member_count = fabric->path_count = 0;
	fabric->have &= (uint16_t)~PARTS_OF_DETAIL;
}

void fabric_drop_detail(struct fabric *fabric)
{
	fabric_hide_detail(fabric);
	fabric_for_each_node(node, fabric)
		drop_node_detail(node);
}
