#include "gsad/node/switch.h"

#include <stdlib.h>

#define DEFAULT_LIFE_TIME 18 /* 1.07 s */

static uint8_t *find_block(uint8_t *const *table, size_t index)
{
	return table ? table[index] : NULL;
}

/* Makes the table of @count blocks, and a zeroed block in it, where they are missing. */
static uint8_t *make_block(uint8_t ***table, size_t count, size_t index)
{
	if (!*table)
		*table = calloc(count, sizeof(**table));
	if (!*table)
		return NULL;
	if (!(*table)[index])
		(*table)[index] = calloc(1, SMP_DATA_SIZE);
	return (*table)[index];
}

static void free_table(uint8_t ***table, size_t count)
{
	for (size_t i = 0; *table && i < count; i++)
		free((*table)[i]);
	free(*table);
	*table = NULL;
}

void switch_read_lft(const struct node *node, uint16_t block, uint8_t *out)
{
	for (unsigned int i = 0; i < LFT_PER_BLOCK; i++)
		out[i] = switch_lft_entry(node, (uint16_t)(block * LFT_PER_BLOCK + i));
}

int switch_write_lft(struct node *node, uint16_t block, const uint8_t *in)
{
	uint8_t *entries = make_block(&node->sw->lft, LFT_BLOCKS, block);

	if (!entries)
		return -ENOMEM;
	memcpy(entries, in, LFT_PER_BLOCK);
	if (node->sw->routes)
		node->sw->routes->overwritten[block] = true;
	node_set_note_routes(node->nodes);
	return 0;
}

int switch_set_route(struct node *node, uint16_t lid, uint8_t port)
{
	uint8_t entries[LFT_PER_BLOCK];

	if (switch_lft_entry(node, lid) == port)
		return 0;
	switch_read_lft(node, lid / LFT_PER_BLOCK, entries);
	entries[lid % LFT_PER_BLOCK] = port;
	return switch_write_lft(node, lid / LFT_PER_BLOCK, entries);
}

static size_t mft_index(const struct node *node, uint16_t block, uint8_t position)
{
	return (size_t)block * switch_mft_positions(node) + position;
}

void switch_read_mft(const struct node *node, uint16_t block, uint8_t position, uint8_t *out)
{
	const uint8_t *masks = find_block(node->sw->mft, mft_index(node, block, position));

	if (masks)
		memcpy(out, masks, SMP_DATA_SIZE);
	else
		memset(out, 0, SMP_DATA_SIZE);
}

int switch_write_mft(struct node *node, uint16_t block, uint8_t position, const uint8_t *in)
{
	unsigned int ports =
		MIN(node->port_count + 1U - position * PORTS_PER_MFT_MASK, PORTS_PER_MFT_MASK);
	uint8_t *masks = make_block(&node->sw->mft, mft_index(node, MFT_BLOCKS, 0),
				    mft_index(node, block, position));

	if (!masks)
		return -ENOMEM;
	/* The bits of ports that the switch lacks stay clear. */
	for (unsigned int i = 0; i < MFT_PER_BLOCK; i++)
		bits_set(masks, 16 * i, 16, bits_get(in, 16 * i, 16) & (BIT(ports) - 1));
	return 0;
}

uint16_t switch_multicast_mask(const struct node *node, uint16_t mlid, uint8_t position)
{
	unsigned int entry = mlid - LID_MULTICAST_BASE;
	const uint8_t *masks = find_block(
		node->sw->mft, mft_index(node, (uint16_t)(entry / MFT_PER_BLOCK), position));

	return masks ? (uint16_t)bits_get(masks, 16 * (entry % MFT_PER_BLOCK), 16) : 0;
}

int switch_set_multicast(struct node *node, uint16_t mlid, uint8_t port, bool member)
{
	unsigned int entry = mlid - LID_MULTICAST_BASE;
	unsigned int bit = 16 * (entry % MFT_PER_BLOCK) + 15 - port % PORTS_PER_MFT_MASK;
	size_t index =
		mft_index(node, (uint16_t)(entry / MFT_PER_BLOCK), port / PORTS_PER_MFT_MASK);
	uint8_t *masks = member ? make_block(&node->sw->mft, mft_index(node, MFT_BLOCKS, 0), index)
				: find_block(node->sw->mft, index);

	if (!masks)
		return member ? -ENOMEM : 0;
	bits_set(masks, bit, 1, member);
	if (member && mlid > switch_info_multicast_top(node->sw->info))
		switch_info_set_multicast_top(node->sw->info, mlid);
	return 0;
}

void switch_clear_multicast(struct node *node, uint16_t mlid)
{
	unsigned int entry = mlid - LID_MULTICAST_BASE;

	for (uint8_t position = 0; position < switch_mft_positions(node); position++) {
		uint8_t *masks =
			find_block(node->sw->mft,
				   mft_index(node, (uint16_t)(entry / MFT_PER_BLOCK), position));

		if (masks)
			bits_set(masks, 16 * (entry % MFT_PER_BLOCK), 16, 0);
	}
}

void switch_reset(struct node *node)
{
	struct switch_state *sw = node->sw;
	bool enhanced_port0 = switch_info_enhanced_port0(sw->info);

	free_table(&sw->lft, LFT_BLOCKS);
	free_table(&sw->mft, mft_index(node, MFT_BLOCKS, 0));
	*sw = (struct switch_state){ 0 };
	switch_info_set_linear_cap(sw->info, LFT_CAP);
	switch_info_set_multicast_cap(sw->info, MFT_CAP);
	switch_info_set_life_time(sw->info, DEFAULT_LIFE_TIME);
	switch_info_set_optimized_sl2vl(sw->info, 1);
	switch_info_set_enforcement_cap(sw->info, SWITCH_ENFORCEMENT_CAP);
	switch_info_set_can_enforce_inbound(sw->info, true);
	switch_info_set_can_enforce_outbound(sw->info, true);
	switch_info_set_enhanced_port0(sw->info, enhanced_port0);
}
