/* GUIDInfoRecord. All of a port's GUIDs fit in block 0. */
#include "gsad/node/tables.h"
#include "server.h"

#define GUIDS_OFFSET 8

static void visit_port(struct search *search, struct node_port *port)
{
	uint8_t record[SA_DATA_SIZE] = { 0 };

	if (!port_info_guid_cap(port->info) || !search_sees(search, port))
		return;
	/* As in OpenSM, a port can look up no GUID but its own. */
	if (search_has(search, guid_record, guid0) && port != search->requester)
		return;
	guid_record_set_lid(record, port_lid(port));
	port_read_guids(port, record + GUIDS_OFFSET);
	search_offer(search, record);
}

const struct record_handler sa_guid_record = {
	.attribute = UMAD_SA_ATTR_GUID_INFO_REC,
	.matched = ~SA_COMPONENT(guid_record, lid),
	.visit_port = visit_port,
};
