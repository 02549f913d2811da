/* P_KeyTableRecord. */
#include "gsad/node/tables.h"
#include "server.h"

static enum mad_status begin(struct search *search)
{
	return search->trusted ? search_begin_by_lid(search) : SA_INVALID;
}

static void add_block(struct search *search, const struct node_port *port, uint16_t block)
{
	uint8_t record[SA_DATA_SIZE] = { 0 }, pkeys[SMP_DATA_SIZE] = { 0 };

	search->work += 2;
	if (block * PKEYS_PER_BLOCK < port_pkey_cap(port))
		port_read_pkeys(port, block, pkeys);
	pkey_record_set_lid(record, port_lid(port));
	pkey_record_set_block(record, block);
	pkey_record_set_port(record, port->number);
	pkey_record_set_pkeys(record, pkeys);
	search_add(search, record);
}

static void visit_port(struct search *search, struct node_port *end_port)
{
	node_for_each_port(port, end_port->node) {
		if (!search_selects_port(search, end_port, port, pkey_record_index_port))
			continue;
		/* A block that is asked for by number always exists, if only as zeros. */
		if (search_has(search, pkey_record, block))
			add_block(search, port, pkey_record_block(search->wanted));
		else if (port_state(port) != PORT_DOWN)
			for (uint16_t block = 0; block * PKEYS_PER_BLOCK < port_pkey_cap(port);
			     block++)
				add_block(search, port, block);
	}
}

const struct record_handler sa_pkey_record = {
	.attribute = UMAD_SA_ATTR_PKEY_TABLE_REC,
	.begin = begin,
	.visit_port = visit_port,
};
