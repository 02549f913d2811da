#include "reading.h"

struct node_port *mirror_create(const struct hw_id *id, const struct hw_reading *reading)
{
	enum node_type type = reading->node_type == NODE_ROUTER ? NODE_ROUTER : NODE_ADAPTER;
	struct node *node = node_create(id->number ? type : NODE_SWITCH,
					MAX(reading->port_count, MAX(id->number, 1)));

	if (!node)
		return NULL;
	node->partition_cap = MAX(reading->pkey_count, 1);
	if (port_prepare_tables(&node->ports[id->number])) {
		node_destroy(node);
		return NULL;
	}
	return &node->ports[id->number];
}

static void update_node(struct node *node, const struct hw_reading *reading)
{
	node->partition_cap = MAX(reading->pkey_count, 1);
	node->guid = reading->node_guid;
	node->system_guid = reading->system_guid;
	node->vendor_id = reading->vendor_id;
	node->device_id = reading->device_id;
	node->revision = reading->revision;
	memcpy(node->description, reading->description, sizeof(node->description));
}

/* The kernel tells only the active rate, so that stands for what is supported and enabled too. */
static void update_rate(struct node_port *port, struct link_rate rate)
{
	struct speed_bits bit = speed_table[rate.speed].bit;
	uint8_t base = bit.base ? bit.base : speed_table[SPEED_QDR].bit.base;
	uint8_t *info = port->info;

	port->rate = rate;
	port_info_set_width_supported(info, rate.width);
	port_info_set_width_enabled(info, rate.width);
	port_info_set_width_active(info, rate.width);
	port_info_set_speed_supported(info, base);
	port_info_set_speed_enabled(info, base);
	port_info_set_speed_active(info, base);
	port_info_set_speed_ext_supported(info, bit.extended);
	port_info_set_speed_ext_enabled(info, bit.extended);
	port_info_set_speed_ext_active(info, bit.extended);
	port_info_set_speed_ext2_supported(info, bit.extended2);
	port_info_set_speed_ext2_enabled(info, bit.extended2);
	port_info_set_speed_ext2_active(info, bit.extended2);
	port->mellanox_speed.supported = bit.mellanox;
	port->mellanox_speed.enabled = bit.mellanox;
	port->mellanox_speed.active = bit.mellanox;
}

static void update_tables(struct node_port *port, const struct hw_reading *reading)
{
	uint8_t block[SMP_DATA_SIZE];

	port->guid = reading->guids[0];
	for (unsigned int i = 0; i < MAX_GUIDS; i++)
		bits_set(block, 64 * i, 64, reading->guids[i]);
	port_write_guids(port, block);

	for (unsigned int first = 0; first < reading->pkey_count; first += PKEYS_PER_BLOCK) {
		for (unsigned int i = 0; i < PKEYS_PER_BLOCK; i++)
			bits_set(block, 16 * i, 16, reading->pkeys[first + i]);
		port_write_pkeys(port, (uint16_t)(first / PKEYS_PER_BLOCK), block);
	}
}

static void update_from_verbs(struct node_port *port, const struct hw_reading *reading)
{
	port_info_set_mtu_cap(port->info, reading->mtu_cap);
	port_info_set_neighbor_mtu(port->info, reading->mtu);
	port_info_set_vl_cap(port->info, reading->vl_cap);
	port_info_set_subnet_timeout(port->info, reading->subnet_timeout);
	port_info_set_capabilities2(port->info, reading->capabilities2);
}

void mirror_update(struct node_port *port, const struct hw_reading *reading)
{
	uint8_t *info = port->info;

	update_node(port->node, reading);
	port_info_set_state(info, reading->state);
	port_info_set_physical_state(info, reading->physical_state);
	port_info_set_gid_prefix(info, reading->gid_prefix);
	port_info_set_lid(info, reading->lid);
	port_info_set_lmc(info, reading->lmc);
	port_info_set_sm_lid(info, reading->sm_lid);
	port_info_set_sm_sl(info, reading->sm_sl);
	port_info_set_capabilities(info, reading->capabilities);
	update_rate(port, reading->rate);
	update_tables(port, reading);
	if (reading->mtu_cap)
		update_from_verbs(port, reading);
}
