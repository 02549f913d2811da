#include "gsad/node/switch.h"
#include "server.h"

/* Up to the last that names a port. */
static uint16_t blocks_in_use(struct search *search, const struct node *node)
{
	static const uint8_t empty[SMP_DATA_SIZE];
	uint8_t masks[SMP_DATA_SIZE];

	for (uint16_t blocks = node->sw->mft ? MFT_BLOCKS : 0; blocks; blocks--) {
		search->work++;
		for (uint8_t position = 0; position < switch_mft_positions(node); position++) {
			switch_read_mft(node, blocks - 1, position, masks);
			if (memcmp(masks, empty, sizeof(masks)) != 0)
				return blocks;
		}
	}
	return 0;
}

/* By MulticastFDBTop, which is quick to read, but stays up when groups end. */
static uint16_t blocks_below_top(struct search *search UNUSED, const struct node *node)
{
	uint16_t top = switch_info_multicast_top(node->sw->info);

	if (top < LID_MULTICAST_BASE)
		return 0;
	return (uint16_t)((top - LID_MULTICAST_BASE) / MFT_PER_BLOCK + 1);
}

static bool are_too_many(struct search *search,
			 uint16_t (*count_blocks)(struct search *search, const struct node *node))
{
	uint32_t records = 0;

	for (uint32_t i = 0; i < search->sa->nodes->switch_count; i++) {
		const struct node *node = search->sa->sm->switches[i];

		if (node->ports[0].in_service && search_sees(search, node->ports))
			records += count_blocks(search, node) * switch_mft_positions(node);
		if (records > search_capacity(search))
			return true;
	}
	return false;
}

static enum mad_status begin(struct search *search)
{
	if (search->method == UMAD_SA_METHOD_GET_TABLE && !search_has(search, mft_record, lid) &&
	    !(search->mask & search->handler->matched) && are_too_many(search, blocks_below_top) &&
	    are_too_many(search, blocks_in_use))
		return SA_NO_RESOURCES;
	return search_begin_by_lid(search);
}

static void visit_port(struct search *search, struct node_port *port)
{
	uint8_t record[SA_DATA_SIZE] = { 0 }, masks[SMP_DATA_SIZE];
	uint16_t blocks;

	if (!node_is_switch(port->node) || !search_sees(search, port))
		return;
	blocks = blocks_in_use(search, port->node);
	mft_record_set_lid(record, port_lid(port));
	for (uint16_t block = 0; block < blocks; block++) {
		for (uint8_t position = 0; position < switch_mft_positions(port->node);
		     position++) {
			switch_read_mft(port->node, block, position, masks);
			mft_record_set_block(record, block);
			mft_record_set_position(record, position);
			mft_record_set_port_masks(record, masks);
			search_offer(search, record);
		}
	}
}

const struct record_handler sa_mft_record = {
	.attribute = UMAD_SA_ATTR_MCAST_FT_REC,
	.matched = SA_COMPONENT(mft_record, position) | SA_COMPONENT(mft_record, block),
	.begin = begin,
	.visit_port = visit_port,
};
