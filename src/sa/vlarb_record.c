/* VLArbitrationTableRecord. */
#include "gsad/node/tables.h"
#include "server.h"

#define VLARB_BLOCKS 4

static void offer_blocks(struct search *search, const struct node_port *port)
{
	for (uint8_t block = 1; block <= VLARB_BLOCKS; block++) {
		uint8_t record[SA_DATA_SIZE] = { 0 }, entries[SMP_DATA_SIZE] = { 0 };

		/* The even blocks are the upper halves, which no port here has. */
		if (block == VLARB_LOW || block == VLARB_HIGH)
			port_read_vlarb(port, block, entries);
		vlarb_record_set_lid(record, port_lid(port));
		vlarb_record_set_port(record, port->number);
		vlarb_record_set_block(record, block);
		vlarb_record_set_entries(record, entries);
		search_offer(search, record);
	}
}

static void visit_port(struct search *search, struct node_port *end_port)
{
	node_for_each_port(port, end_port->node)
		if (search_selects_port(search, end_port, port, vlarb_record_index_port))
			offer_blocks(search, port);
}

const struct record_handler sa_vlarb_record = {
	.attribute = UMAD_SA_ATTR_VL_ARB_REC,
	.matched = SA_COMPONENT(vlarb_record, block),
	.visit_port = visit_port,
};
