#include "gsad/node/tables.h"

#include <errno.h>
#include <stdlib.h>

#include "gsad/node/switch.h"

#define VLARB_SIZE (2 * VLARB_ENTRIES)

struct port_tables {
	uint16_t pkeys[MAX_PKEYS];
	uint64_t guids[MAX_GUIDS];
	uint8_t vlarb[2][VLARB_SIZE];
	uint8_t sl2vl[][SL2VL_SIZE]; /* by the port of entry */
};

/* After power-on: the default partition, and equal turns for eight VLs. */
static const struct port_tables defaults = {
	.pkeys = { PKEY_DEFAULT },
	.vlarb = { { 0, 4, 1, 4, 2, 4, 3, 4, 4, 4, 5, 4, 6, 4, 7, 4 } },
};
static const uint8_t default_sl2vl[SL2VL_SIZE] = { 0x01, 0x23, 0x45, 0x67, 0x01, 0x23, 0x45, 0x67 };

static const struct port_tables *tables_of(const struct node_port *port)
{
	return port->tables ? port->tables : &defaults;
}

int port_prepare_tables(struct node_port *port)
{
	size_t entries = node_is_switch(port->node) ? port->node->port_count + 1U : 1;

	if (port->tables)
		return 0;
	port->tables = malloc(sizeof(defaults) + entries * SL2VL_SIZE);
	if (!port->tables)
		return -ENOMEM;
	*port->tables = defaults;
	for (size_t i = 0; i < entries; i++)
		memcpy(port->tables->sl2vl[i], default_sl2vl, SL2VL_SIZE);
	return 0;
}

void port_free_tables(struct node_port *port)
{
	free(port->tables);
	port->tables = NULL;
}

uint16_t port_pkey_cap(const struct node_port *port)
{
	return port_is_end_port(port) ? MIN(port->node->partition_cap, MAX_PKEYS)
				      : SWITCH_ENFORCEMENT_CAP;
}

uint16_t port_pkey(const struct node_port *port, uint16_t index)
{
	return index < port_pkey_cap(port) ? tables_of(port)->pkeys[index] : 0;
}

int port_match_pkey(const struct node_port *port, uint16_t pkey)
{
	const uint16_t *pkeys = tables_of(port)->pkeys;
	int count = port_pkey_cap(port);
	int limited = -1;

	for (int i = 0; i < count; i++) {
		if (!pkey_matches(pkeys[i], pkey))
			continue;
		if (pkeys[i] & PKEY_FULL_MEMBER)
			return i;
		if (limited < 0)
			limited = i;
	}
	return limited;
}

int port_find_partition(const struct node_port *port, uint16_t pkey)
{
	return port_match_pkey(port, pkey | PKEY_FULL_MEMBER);
}

void port_read_pkeys(const struct node_port *port, uint16_t block, uint8_t *out)
{
	for (unsigned int i = 0; i < PKEYS_PER_BLOCK; i++)
		bits_set(out, 16 * i, 16, port_pkey(port, (uint16_t)(block * PKEYS_PER_BLOCK + i)));
}

void port_write_pkeys(struct node_port *port, uint16_t block, const uint8_t *in)
{
	unsigned int first = block * PKEYS_PER_BLOCK;

	for (unsigned int i = 0; i < PKEYS_PER_BLOCK && first + i < port_pkey_cap(port); i++)
		port->tables->pkeys[first + i] = (uint16_t)bits_get(in, 16 * i, 16);
}

uint64_t port_guid_at(const struct node_port *port, uint8_t index)
{
	if (!index)
		return port->guid;
	return index < MIN(port_info_guid_cap(port->info), MAX_GUIDS)
		       ? tables_of(port)->guids[index]
		       : 0;
}

void port_read_guids(const struct node_port *port, uint8_t *out)
{
	for (uint8_t i = 0; i < MAX_GUIDS; i++)
		bits_set(out, 64U * i, 64, port_guid_at(port, i));
}

void port_write_guids(struct node_port *port, const uint8_t *in)
{
	for (unsigned int i = 1; i < MAX_GUIDS; i++)
		port->tables->guids[i] = bits_get(in, 64 * i, 64);
}

static const uint8_t *sl2vl_of(const struct node_port *port, uint8_t in_port)
{
	return port->tables ? port->tables->sl2vl[in_port] : default_sl2vl;
}

void port_read_sl2vl(const struct node_port *port, uint8_t in_port, uint8_t *out)
{
	memcpy(out, sl2vl_of(port, in_port), SL2VL_SIZE);
}

void port_write_sl2vl(struct node_port *port, uint8_t in_port, const uint8_t *in)
{
	memcpy(port->tables->sl2vl[in_port], in, SL2VL_SIZE);
}

uint8_t port_vl(const struct node_port *port, uint8_t in_port, uint8_t sl)
{
	return (uint8_t)bits_get(sl2vl_of(port, in_port), 4 * (sl & 0xfU), 4);
}

void port_read_vlarb(const struct node_port *port, enum vlarb_block block, uint8_t *out)
{
	memset(out, 0, SMP_DATA_SIZE);
	memcpy(out, tables_of(port)->vlarb[block == VLARB_HIGH], VLARB_SIZE);
}

void port_write_vlarb(struct node_port *port, enum vlarb_block block, const uint8_t *in)
{
	memcpy(port->tables->vlarb[block == VLARB_HIGH], in, VLARB_SIZE);
}
