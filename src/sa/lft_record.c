#include "gsad/node/switch.h"
#include "server.h"

/* A block may have to be worked out, a route at a time. */
#define BLOCK_WORK (LFT_PER_BLOCK / 4)

/* A position is a LID and a block, since one switch's table may be many slices of work. */
static enum mad_status begin(struct inquiry *inquiry)
{
	const struct fabric *fabric = inquiry->sa->fabric;
	uint64_t blocks = (uint64_t)fabric->switch_count * (fabric->top_lid / LFT_PER_BLOCK + 1U);

	if (inquiry->method == UMAD_SA_METHOD_GET_TABLE && !inquiry_has(inquiry, lft_record, lid) &&
	    !inquiry_has(inquiry, lft_record, block) && blocks > inquiry_capacity(inquiry))
		return SA_NO_RESOURCES;
	inquiry_begin_by_lid(inquiry);
	inquiry->next *= LFT_BLOCKS;
	inquiry->end *= LFT_BLOCKS;
	return MAD_OK;
}

/* How many blocks the requester is shown at @lid. */
static uint16_t blocks_at(const struct inquiry *inquiry, uint16_t lid)
{
	const struct node_port *port = fabric_port_by_lid(inquiry->sa->fabric, lid);
	uint16_t top;

	if (!port || port_lid(port) != lid || !node_is_switch(port->node) ||
	    !inquiry_sees(inquiry, port))
		return 0;
	top = MIN(switch_info_linear_top(port->node->sw->info), LID_UNICAST_MAX);
	return (uint16_t)(top / LFT_PER_BLOCK + 1);
}

static void add_block(struct inquiry *inquiry, uint16_t lid, uint16_t block)
{
	uint8_t record[SA_DATA_SIZE] = { 0 }, ports[SMP_DATA_SIZE];

	switch_read_lft(fabric_port_by_lid(inquiry->sa->fabric, lid)->node, block, ports);
	lft_record_set_lid(record, lid);
	lft_record_set_block(record, block);
	lft_record_set_ports(record, ports);
	inquiry_add(inquiry, record);
	inquiry->work += BLOCK_WORK;
}

static void visit(struct inquiry *inquiry, uint64_t position)
{
	bool one_block = inquiry_has(inquiry, lft_record, block);
	uint16_t lid = (uint16_t)(position / LFT_BLOCKS), blocks = blocks_at(inquiry, lid);
	uint16_t block =
		one_block ? lft_record_block(inquiry->wanted) : (uint16_t)(position % LFT_BLOCKS);

	if (block < blocks)
		add_block(inquiry, lid, block);
	if (one_block || block + 1 >= blocks)
		inquiry->next = (lid + UINT64_C(1)) * LFT_BLOCKS;
}

const struct record_handler sa_lft_record = {
	.attribute = UMAD_SA_ATTR_LINEAR_FT_REC,
	.begin = begin,
	.visit = visit,
};
