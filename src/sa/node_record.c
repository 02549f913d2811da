#include "server.h"

static enum mad_status begin(struct search *search)
{
	uint64_t guid = node_record_port_guid(search->wanted);

	if (search_has(search, node_record, lid) || !search_has(search, node_record, port_guid))
		return search_begin_by_lid(search);
	search_visit_only(search, sa_port_by_guid(search->sa, guid));
	return MAD_OK;
}

static void visit_port(struct search *search, struct node_port *port)
{
	uint8_t record[SA_DATA_SIZE] = { 0 };

	if (!search_sees(search, port))
		return;
	node_record_set_lid(record, port_lid(port));
	node_read_info(port, record + SA_ATTRIBUTE_OFFSET);
	node_record_set_description(record, port->node->description);
	search_offer(search, record);
}

const struct record_handler sa_node_record = {
	.attribute = UMAD_SA_ATTR_NODE_REC,
	.matched = ~SA_COMPONENT(node_record, lid),
	.begin = begin,
	.visit_port = visit_port,
};
