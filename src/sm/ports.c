#include "ports.h"

#include "gsad/node/tables.h"

#define SUBNET_TIMEOUT 18 /* 1.07 s, as OpenSM sets it */

static void write_first_pkeys(struct node_port *port, const uint8_t *block)
{
	if (port_prepare_tables(port))
		return;
	port_write_pkeys(port, 0, block);
	port_raise(port, EVENT_PKEY_CHANGE);
}

static void promote(struct node_port *port)
{
	int index = port_find_partition(port, PKEY_DEFAULT);
	uint8_t block[SMP_DATA_SIZE] = { 0 };

	if (index < 0 || index >= PKEYS_PER_BLOCK ||
	    port_pkey(port, (uint16_t)index) == PKEY_DEFAULT)
		return;
	port_read_pkeys(port, 0, block);
	bits_set(block, 16 * index, 16, PKEY_DEFAULT);
	write_first_pkeys(port, block);
}

/* A port that was reset needs the subnet's prefix, and the keys that its switch enforces. */
static void readmit(struct node_port *port, const struct node_port *sm)
{
	uint64_t prefix = port_info_gid_prefix(sm->info);
	uint8_t block[SMP_DATA_SIZE] = { 0 };

	if (port_info_gid_prefix(port->info) != prefix) {
		port_info_set_gid_prefix(port->info, prefix);
		port_raise(port, EVENT_GID_CHANGE);
	}
	if (!port->tables && port->peer && port_info_enforce_inbound(port->peer->info)) {
		port_read_pkeys(port->peer, 0, block);
		write_first_pkeys(port, block);
	}
}

void port_point_at_sm(struct node_port *port, const struct node_port *sm)
{
	uint16_t sm_lid = port_lid(sm);

	if (!port_info_sm_lid(port->info))
		readmit(port, sm);
	if (!port_info_subnet_timeout(port->info))
		port_info_set_subnet_timeout(port->info, SUBNET_TIMEOUT);
	if (port_info_sm_lid(port->info) == sm_lid)
		return;
	port_info_set_sm_lid(port->info, sm_lid);
	port_raise(port, EVENT_SM_CHANGE);
}

void port_open_to_all(struct node_port *sm)
{
	promote(sm);
	if (sm->peer)
		promote(sm->peer);
}
