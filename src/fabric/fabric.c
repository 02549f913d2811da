/* Building a record, and freeing it. */
#include "gsad/fabric/fabric.h"

#include <stdlib.h>

#include "gsad/util/array.h"

struct fabric_node *fabric_add_node(struct fabric *fabric, enum node_type type, uint8_t port_count)
{
	struct fabric_port *ports = calloc(port_count + 1U, sizeof(*ports));
	struct fabric_node *node = ports ? array_append(fabric->nodes, fabric->node_count) : NULL;

	if (!node) {
		free(ports);
		return NULL;
	}
	node->index = fabric->node_count - 1;
	node->type = type;
	node->port_count = port_count;
	node->ports = ports;
	for (unsigned int number = 0; number <= port_count; number++) {
		ports[number].node = node->index;
		ports[number].number = (uint8_t)number;
	}
	return node;
}

static void plug(struct fabric_port *port, const struct fabric_port *peer, struct link_rate rate)
{
	port->peer = peer->node;
	port->peer_port = peer->number;
	if (rate.width)
		port->rate = rate;
}

void fabric_connect(struct fabric_port *a, struct fabric_port *b, struct link_rate rate)
{
	plug(a, b, rate);
	plug(b, a, rate);
}

void fabric_disconnect(struct fabric *fabric, struct fabric_port *port)
{
	struct fabric_port *peer = fabric_peer(fabric, port);

	if (peer)
		port->peer = peer->peer = port->peer_port = peer->peer_port = 0;
}

void fabric_port_support(struct fabric_port *port, struct link_rate rate)
{
	port->widths |= widths_up_to(rate);
	port->speeds = speeds_union(port->speeds, speeds_up_to(rate.speed));
	port->have |= PART_SUPPORTED;
}

static bool keep_attribute(uint8_t **kept, const uint8_t *data)
{
	if (!*kept)
		*kept = malloc(SMP_DATA_SIZE);
	return *kept && memcpy(*kept, data, SMP_DATA_SIZE);
}

static void read_rates(struct fabric_port *port, const uint8_t *end_port_info)
{
	struct link_abilities supported = port_info_abilities(port->info, end_port_info);

	port->have |= PART_SUPPORTED;
	port->widths = supported.widths;
	port->speeds = supported.speeds;
	if (port->state > PORT_DOWN)
		port->rate = port_info_rate(port->info, end_port_info, 0);
}

int fabric_set_port_info(struct fabric *fabric, struct fabric_port *port, const uint8_t *info)
{
	const struct fabric_port *end = fabric_end_port(fabric, port);

	if (!keep_attribute(&port->info, info))
		return -ENOMEM;
	port_info_set_m_key(port->info, 0);
	port->have |= PART_PORT_INFO;
	port->state = port_info_state(info);
	port->physical_state = port_info_physical_state(info);
	port->rate = (struct link_rate){ 0 };
	if (port == end) {
		port->lid = lid_is_unicast(port_info_lid(info)) ? port_info_lid(info) : 0;
		port->lmc = port_info_lmc(info);
	}
	if (end->info)
		read_rates(port, end->info);
	return 0;
}

int fabric_set_switch_info(struct fabric_node *node, const uint8_t *info)
{
	if (!keep_attribute(&node->switch_info, info))
		return -ENOMEM;
	node->enhanced_port0 = switch_info_enhanced_port0(info);
	node->have |= PART_SWITCH_INFO;
	return 0;
}

int fabric_set_counters(struct fabric_port *port, const struct counts *counts)
{
	if (!port->counters)
		port->counters = malloc(sizeof(*counts));
	if (!port->counters)
		return -ENOMEM;
	*port->counters = *counts;
	port->have |= PART_COUNTERS;
	return 0;
}

/* Lengthens a table of @old bytes to @size, with @filler. */
static void *extend(void *table, size_t old, size_t size, int filler)
{
	char *longer = realloc(table, size);

	if (longer)
		memset(longer + old, filler, size - old);
	return longer;
}

int fabric_set_pkey(struct fabric_port *port, uint16_t index, uint16_t pkey)
{
	if (pkey && index >= port->pkey_count && index < UINT16_MAX) {
		uint16_t *pkeys = extend(port->pkeys, port->pkey_count * sizeof(*pkeys),
					 (index + 1U) * sizeof(*pkeys), 0);

		if (!pkeys)
			return -ENOMEM;
		port->pkeys = pkeys;
		port->pkey_count = (uint16_t)(index + 1);
	}
	if (index < port->pkey_count)
		port->pkeys[index] = pkey;
	port->have |= PART_PKEYS;
	return 0;
}

int fabric_set_sl2vl(struct fabric *fabric, struct fabric_port *port, uint8_t in_port,
		     const uint8_t table[static SL2VL_SIZE])
{
	bool varies = port->sl2vl && memcmp(port->sl2vl, table, SL2VL_SIZE) != 0;

	if (!port->sl2vl || (varies && !port->sl2vl_varies)) {
		size_t count = varies ? fabric_node_of(fabric, port)->port_count + 1U : 1;
		uint8_t(*tables)[SL2VL_SIZE] = reallocarray(port->sl2vl, count, SL2VL_SIZE);

		if (!tables)
			return -ENOMEM;
		for (size_t i = 1; i < count; i++)
			memcpy(tables[i], tables[0], SL2VL_SIZE);
		port->sl2vl = tables;
		port->sl2vl_varies = varies;
	}
	memcpy(port->sl2vl[port->sl2vl_varies ? in_port : 0], table, SL2VL_SIZE);
	port->have |= PART_SL2VL;
	return 0;
}

int fabric_set_routes(struct fabric_node *node, uint16_t lid, const uint8_t *ports, size_t count)
{
	if (lid + count > node->lft_size) {
		size_t size = DIV_ROUND_UP(lid + count, LFT_PER_BLOCK) * LFT_PER_BLOCK;
		uint8_t *lft = extend(node->lft, node->lft_size, size, LFT_NO_PORT);

		if (!lft)
			return -ENOMEM;
		node->lft = lft;
		node->lft_size = (uint16_t)size;
	}
	if (count)
		memcpy(node->lft + lid, ports, count);
	node->have |= PART_LFT;
	return 0;
}

int fabric_set_multicast(struct fabric_node *node, uint16_t mlid, uint8_t position, uint16_t mask)
{
	size_t entry = mlid - LID_MULTICAST_BASE, positions = fabric_mft_positions(node);

	if (mask && entry >= node->mft_size) {
		uint16_t *mft = extend(node->mft, node->mft_size * positions * sizeof(*mft),
				       (entry + 1) * positions * sizeof(*mft), 0);

		if (!mft)
			return -ENOMEM;
		node->mft = mft;
		node->mft_size = (uint16_t)(entry + 1);
	}
	if (entry < node->mft_size)
		node->mft[entry * positions + position] = mask;
	node->have |= PART_MFT;
	return 0;
}

int fabric_add_manager(struct fabric *fabric, struct fabric_manager manager)
{
	struct fabric_manager *added = array_append(fabric->managers, fabric->manager_count);

	if (!added)
		return -ENOMEM;
	*added = manager;
	fabric->have |= PART_MANAGERS;
	return 0;
}

int fabric_add_gap(struct fabric *fabric, struct fabric_gap gap)
{
	struct fabric_gap *added = array_append(fabric->gaps, fabric->gap_count);

	if (!added)
		return -ENOMEM;
	*added = gap;
	if (gap.part == PART_NODE_INFO && gap.reason == GAP_NO_ANSWER)
		fabric_port_at(fabric, gap.node, gap.port)->silent = true;
	return 0;
}

void fabric_free_port(struct fabric_port *port)
{
	free(port->pkeys);
	free(port->sl2vl);
	free(port->info);
	free(port->counters);
	*port = (struct fabric_port){ .node = port->node, .number = port->number };
}

void fabric_free_node(struct fabric_node *node)
{
	fabric_for_all_ports(port, node)
		fabric_free_port(port);
	free(node->ports);
	free(node->lft);
	free(node->mft);
	free(node->switch_info);
	free(node->identifier);
	free(node->name);
}

void fabric_free(struct fabric *fabric)
{
	fabric_for_each_node(node, fabric)
		fabric_free_node(node);
	free(fabric->nodes);
	free(fabric->managers);
	free(fabric->gaps);
	free(fabric->members);
	free(fabric->paths);
	map_clear(&fabric->by_guid);
	*fabric = (struct fabric){ 0 };
}
