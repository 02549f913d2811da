/* SLtoVLMappingTableRecord. */
#include "gsad/node/tables.h"
#include "server.h"

static enum mad_status begin(struct search *search)
{
	uint64_t selecting = SA_COMPONENT(sl2vl_record, lid) | SA_COMPONENT(sl2vl_record, in_port) |
			     SA_COMPONENT(sl2vl_record, out_port);
	uint64_t records = 0;

	if (search->method != UMAD_SA_METHOD_GET_TABLE || search->mask & selecting)
		return search_begin_by_lid(search);
	node_set_for_each(node, search->sa->nodes)
		if (node_is_switch(node) && node->ports[0].in_service)
			records += (node->port_count + 1U) * (node->port_count + 1U);
	return records > search_capacity(search) ? SA_NO_RESOURCES : search_begin_by_lid(search);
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

static void visit_port(struct search *search, struct node_port *end_port)
{
	uint8_t record[2 * SA_WORD_SIZE] = { 0 };

	node_for_each_port(out, end_port->node) {
		if (!search_selects_port(search, end_port, out, sl2vl_record_index_out_port))
			continue;
		if (!node_is_switch(out->node)) {
			read_record(out, 0, record);
			search_add(search, record);
			continue;
		}
		node_for_each_port(in, out->node) {
			read_record(out, in->number, record);
			search_offer(search, record);
		}
	}
}

const struct record_handler sa_sl2vl_record = {
	.attribute = UMAD_SA_ATTR_SLVL_REC,
	.matched = SA_COMPONENT(sl2vl_record, in_port),
	.begin = begin,
	.visit_port = visit_port,
};
