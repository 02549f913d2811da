#include "partition.h"

#include <byteswap.h>

#include "gsad/node/tables.h"

/* A table that was never written has one entry: full membership of the default partition. */
static bool are_unwritten(const struct node_port *a, const struct node_port *b)
{
	return !a->tables && !b->tables;
}

static uint16_t entries_of(const struct node_port *port)
{
	return port->tables ? port_pkey_cap(port) : 1;
}

static bool has_pkeys(const struct node_port *port)
{
	for (uint16_t i = 0; i < entries_of(port); i++)
		if (port_pkey(port, i) & PKEY_BASE_MASK)
			return true;
	return false;
}

static bool accepts(const struct node_port *port, uint16_t pkey)
{
	return pkey & PKEY_BASE_MASK &&
	       (pkey_matches(port_pkey(port, 0), pkey) || port_match_pkey(port, pkey) >= 0);
}

bool ports_share_partition(const struct node_port *a, const struct node_port *b)
{
	if (a == b || are_unwritten(a, b))
		return true;
	for (uint16_t i = 0; i < entries_of(a); i++)
		if (accepts(b, port_pkey(a, i)))
			return true;
	return !has_pkeys(a) || !has_pkeys(b);
}

bool ports_share_pkey(const struct node_port *a, const struct node_port *b, uint16_t pkey)
{
	int index = port_find_partition(a, pkey);

	return index >= 0 && accepts(b, port_pkey(a, (uint16_t)index));
}

/* OpenSM's order of preference, in which the default partition comes last. */
static uint16_t rank(uint16_t pkey)
{
	return bswap_16(pkey & PKEY_BASE_MASK);
}

uint16_t ports_common_pkey(const struct node_port *source, const struct node_port *destination)
{
	uint16_t entries = entries_of(source), best = 0;

	if (are_unwritten(source, destination))
		return PKEY_DEFAULT;
	for (uint16_t i = 0; i < entries; i++) {
		uint16_t pkey = port_pkey(source, i);

		if (pkey && accepts(destination, pkey) && (!best || rank(pkey) < rank(best)))
			best = pkey;
	}
	return best;
}

bool port_in_partition(const struct node_port *port, uint16_t pkey)
{
	return !(pkey & PKEY_BASE_MASK) || port_find_partition(port, pkey) >= 0;
}
