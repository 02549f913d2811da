/*
 * Changes one entry of a switch's forwarding tables, which no stock tool does.
 *
 *	set_route DIRECTED-ROUTE LID PORT	255 for none
 *	set_route DIRECTED-ROUTE MLID MASK	of ports 0 to 15
 */
#include <infiniband/mad.h>
#include <stdio.h>
#include <stdlib.h>

#include "gsad/wire/smp.h"

static bool change(ib_portid_t *to, unsigned int lid, unsigned int value, struct ibmad_port *port)
{
	bool unicast = lid < LID_MULTICAST_BASE;
	unsigned int attribute = unicast ? IB_ATTR_LINEARFORWTBL : IB_ATTR_MULTICASTFORWTBL;
	unsigned int per_block = unicast ? LFT_PER_BLOCK : MFT_PER_BLOCK;
	unsigned int entry = lid % LID_MULTICAST_BASE, width = 8 * SMP_DATA_SIZE / per_block;
	uint8_t block[SMP_DATA_SIZE] = { 0 };

	if (!smp_query_via(block, to, attribute, entry / per_block, 0, port))
		return false;
	bits_set(block, entry % per_block * width, width, value);
	return smp_set_via(block, to, attribute, entry / per_block, 0, port);
}

/* A switch ignores the groups above its top. */
static bool raise_top(ib_portid_t *to, uint16_t mlid, struct ibmad_port *port)
{
	uint8_t info[SMP_DATA_SIZE] = { 0 };

	if (!smp_query_via(info, to, IB_ATTR_SWITCH_INFO, 0, 0, port))
		return false;
	switch_info_set_multicast_top(info, MAX(mlid, switch_info_multicast_top(info)));
	return smp_set_via(info, to, IB_ATTR_SWITCH_INFO, 0, 0, port);
}

int main(int argc, char **argv)
{
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS };
	ib_portid_t to = { 0 };
	struct ibmad_port *port;
	uint16_t lid;
	bool changed;

	if (argc != 4 || str2drpath(&to.drpath, argv[1], 0, 0) < 0) {
		fputs("usage: set_route DIRECTED-ROUTE LID PORT|MASK\n", stderr);
		return 2;
	}
	port = mad_rpc_open_port(NULL, 0, classes, ARRAY_SIZE(classes));
	if (!port)
		return 1;
	mad_rpc_set_timeout(port, 20000);
	lid = (uint16_t)strtoul(argv[2], NULL, 0);
	changed = change(&to, lid, (unsigned int)strtoul(argv[3], NULL, 0), port) &&
		  (lid < LID_MULTICAST_BASE || raise_top(&to, lid, port));
	mad_rpc_close_port(port);
	return !changed;
}
