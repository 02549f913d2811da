/* SLtoVLMappingTableRecord. */
#include "gsad/node/tables.h"
#include "server.h"

static enum mad_status begin(struct inquiry *inquiry)
{
	uint64_t selecting = SA_COMPONENT(sl2vl_record, lid) | SA_COMPONENT(sl2vl_record, in_port) |
			     SA_COMPONENT(sl2vl_record, out_port);
	uint64_t records = 0;

	if (inquiry->method != UMAD_SA_METHOD_GET_TABLE || inquiry->mask & selecting)
		return inquiry_begin_by_lid(inquiry);
	fabric_for_each_node(node, inquiry->sa->fabric)
		if (node_is_switch(node) && node->ports[0].in_service)
			records += (node->port_count + 1U) * (node->port_count + 1U);
	return records > inquiry_capacity(inquiry) ? SA_NO_RESOURCES
						   : inquiry_begin_by_lid(inquiry);
}

static void read_record(const struct node_port *out, uint8_t in, uint8_t *record)
{
	uint8_t vls[SL2VL_SIZE];

	port_read_sl2vl(out, in, vls);
	sl2vl_record_set_lid(record, port_lid(out));
	sl2vl_record_set_in_port(record, in);
	sl2vl_record_set_out_port(record, node_is_switch(out->node) ? out->number : 0);
	sl2vl_record_set_vls(record, vls);
}

static void visit_port(struct inquiry *inquiry, struct node_port *end_port)
{
	uint8_t record[2 * SA_WORD_SIZE] = { 0 };

	node_for_each_port(out, end_port->node) {
		if (!inquiry_selects_port(inquiry, end_port, out, sl2vl_record_index_out_port))
			continue;
		if (!node_is_switch(out->node)) {
			read_record(out, 0, record);
			inquiry_add(inquiry, record);
			continue;
		}
		node_for_each_port(in, out->node) {
			read_record(out, in->number, record);
			inquiry_offer(inquiry, record);
		}
	}
}

const struct record_handler sa_sl2vl_record = {
	.attribute = UMAD_SA_ATTR_SLVL_REC,
	.matched = SA_COMPONENT(sl2vl_record, in_port),
	.begin = begin,
	.visit_port = visit_port,
};
