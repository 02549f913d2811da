#include "gsad/node/switch.h"
#include "server.h"

/* A block may have to be worked out, a route at a time. */
#define BLOCK_WORK (LFT_PER_BLOCK / 4)

/* How many blocks the requester is shown at @lid. */
static uint16_t blocks_at(const struct search *search, uint16_t lid)
{
	const struct node_port *port = sm_port_by_lid(search->sa->sm, lid);
	uint16_t top;

	if (!port || port_lid(port) != lid || !node_is_switch(port->node) ||
	    !search_sees(search, port))
		return 0;
	top = MIN(switch_info_linear_top(port->node->sw->info), LID_UNICAST_MAX);
	return (uint16_t)(top / LFT_PER_BLOCK + 1);
}

/* Whether all tables would not fit in a reply, or cost a search of the switches for each route. */
static bool are_too_many(const struct search *search)
{
	const struct sm_view *sm = search->sa->sm;
	uint64_t blocks = 0, unwritten = 0;

	for (uint32_t i = 0; i < search->sa->nodes->switch_count; i++) {
		const struct node *node = sm->switches[i];
		uint16_t shown =
			node->ports[0].in_service ? blocks_at(search, port_lid(node->ports)) : 0;

		blocks += shown;
		unwritten += shown && node->sw->routes && !switch_written_block(node, shown - 1U);
	}
	return blocks > search_capacity(search) ||
	       (sm->routes->forgets &&
		unwritten * search->sa->nodes->switch_count * SEARCH_WORK > MAX_WORK / 2);
}

/* A position is a LID and a block, since one switch's table may be many slices of work. */
static enum mad_status begin(struct search *search)
{
	if (search->method == UMAD_SA_METHOD_GET_TABLE && !search_has(search, lft_record, lid) &&
	    !search_has(search, lft_record, block) && are_too_many(search))
		return SA_NO_RESOURCES;
	search_begin_by_lid(search);
	search->next *= LFT_BLOCKS;
	search->end *= LFT_BLOCKS;
	return MAD_OK;
}

static void add_block(struct search *search, uint16_t lid, uint16_t block)
{
	uint8_t record[SA_DATA_SIZE] = { 0 }, ports[SMP_DATA_SIZE];

	switch_read_lft(sm_port_by_lid(search->sa->sm, lid)->node, block, ports);
	lft_record_set_lid(record, lid);
	lft_record_set_block(record, block);
	lft_record_set_ports(record, ports);
	search_add(search, record);
	search->work += BLOCK_WORK;
}

static void visit(struct search *search, uint64_t position)
{
	bool one_block = search_has(search, lft_record, block);
	uint16_t lid = (uint16_t)(position / LFT_BLOCKS), blocks = blocks_at(search, lid);
	uint16_t block =
		one_block ? lft_record_block(search->wanted) : (uint16_t)(position % LFT_BLOCKS);

	if (block < blocks)
		add_block(search, lid, block);
	if (one_block || block + 1 >= blocks)
		search->next = (lid + UINT64_C(1)) * LFT_BLOCKS;
}

const struct record_handler sa_lft_record = {
	.attribute = UMAD_SA_ATTR_LINEAR_FT_REC,
	.begin = begin,
	.visit = visit,
};
