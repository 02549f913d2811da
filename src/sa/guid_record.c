/* GUIDInfoRecord. All of a port's GUIDs fit in block 0. */
#include "gsad/node/tables.h"
#include "server.h"

#define GUIDS_OFFSET 8

static void visit_port(struct inquiry *inquiry, struct node_port *port)
{
	uint8_t record[SA_DATA_SIZE] = { 0 };

	if (!port_info_guid_cap(port->info) || !inquiry_sees(inquiry, port))
		return;
	/* As in OpenSM, a port can look up no GUID but its own. */
	if (inquiry_has(inquiry, guid_record, guid0) && port != inquiry->requester)
		return;
	guid_record_set_lid(record, port_lid(port));
	port_read_guids(port, record + GUIDS_OFFSET);
	inquiry_offer(inquiry, record);
}

const struct record_handler sa_guid_record = {
	.attribute = UMAD_SA_ATTR_GUID_INFO_REC,
	.matched = ~SA_COMPONENT(guid_record, lid),
	.visit_port = visit_port,
};
