#include "server.h"

static enum mad_status begin(struct inquiry *inquiry)
{
	uint64_t guid = node_record_port_guid(inquiry->wanted);

	if (inquiry_has(inquiry, node_record, lid) || !inquiry_has(inquiry, node_record, port_guid))
		return inquiry_begin_by_lid(inquiry);
	inquiry_visit_only(inquiry, sa_port_by_guid(inquiry->sa, guid));
	return MAD_OK;
}

static void visit_port(struct inquiry *inquiry, struct node_port *port)
{
	uint8_t record[SA_DATA_SIZE] = { 0 };

	if (!inquiry_sees(inquiry, port))
		return;
	node_record_set_lid(record, port_lid(port));
	node_read_info(port, record + SA_ATTRIBUTE_OFFSET);
	node_record_set_description(record, port->node->description);
	inquiry_offer(inquiry, record);
}

const struct record_handler sa_node_record = {
	.attribute = UMAD_SA_ATTR_NODE_REC,
	.matched = ~SA_COMPONENT(node_record, lid),
	.begin = begin,
	.visit_port = visit_port,
};
