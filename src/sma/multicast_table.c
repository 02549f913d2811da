#include "attribute.h"
#include "gsad/node/switch.h"

#define BLOCK_BITS 0x000001ffU
#define POSITION_BITS 0xf0000000U
#define POSITION_SHIFT 28

static uint16_t block_of(const struct sma_request *request)
{
	return request->modifier & BLOCK_BITS;
}

static uint8_t position_of(const struct sma_request *request)
{
	return (uint8_t)(request->modifier >> POSITION_SHIFT);
}

static bool block_in_range(const struct sma_request *request)
{
	return block_of(request) < MFT_BLOCKS &&
	       position_of(request) < switch_mft_positions(request->node);
}

static enum mad_status get_multicast_table(const struct sma_request *request, uint8_t *out)
{
	switch_read_mft(request->node, block_of(request), position_of(request), out);
	return MAD_OK;
}

static enum mad_status set_multicast_table(const struct sma_request *request, const uint8_t *in)
{
	if (switch_write_mft(request->node, block_of(request), position_of(request), in))
		return SMA_NO_MEMORY;
	return MAD_OK;
}

const struct sma_attribute sma_multicast_table = {
	.id = UMAD_SM_ATTR_MCAST_FT,
	.switches_only = true,
	.modifier_bits = POSITION_BITS | BLOCK_BITS,
	.in_range = block_in_range,
	.get = get_multicast_table,
	.set = set_multicast_table,
};
