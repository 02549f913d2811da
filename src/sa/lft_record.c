#include "gsad/node/switch.h"
#include "server.h"

/* A block may have to be worked out, a route at a time. */
#define BLOCK_WORK (LFT_PER_BLOCK / 4)

static enum mad_status begin(struct inquiry *inquiry)
{
	const struct fabric *fabric = inquiry->sa->fabric;
	uint64_t blocks = (uint64_t)fabric->switch_count * (fabric->top_lid / LFT_PER_BLOCK + 1U);

	if (inquiry->method == UMAD_SA_METHOD_GET_TABLE && !inquiry_has(inquiry, lft_record, lid) &&
	    !inquiry_has(inquiry, lft_record, block) && blocks > inquiry_capacity(inquiry))
		return SA_NO_RESOURCES;
	return inquiry_begin_by_lid(inquiry);
}

static void visit_port(struct inquiry *inquiry, struct node_port *port)
{
	uint8_t record[SA_DATA_SIZE] = { 0 }, ports[SMP_DATA_SIZE];
	uint16_t top;

	if (!node_is_switch(port->node) || !inquiry_sees(inquiry, port))
		return;
	top = MIN(switch_info_linear_top(port->node->sw->info), LID_UNICAST_MAX);
	lft_record_set_lid(record, port_lid(port));
	for (uint16_t block = 0; block <= top / LFT_PER_BLOCK; block++) {
		lft_record_set_block(record, block);
		if (!inquiry_matches(inquiry, record))
			continue;
		switch_read_lft(port->node, block, ports);
		lft_record_set_ports(record, ports);
		inquiry_add(inquiry, record);
		inquiry->work += BLOCK_WORK;
	}
}

const struct record_handler sa_lft_record = {
	.attribute = UMAD_SA_ATTR_LINEAR_FT_REC,
	.matched = SA_COMPONENT(lft_record, block),
	.begin = begin,
	.visit_port = visit_port,
};
