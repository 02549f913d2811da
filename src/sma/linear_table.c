#include "attribute.h"
#include "gsad/node/switch.h"

static bool block_in_range(const struct sma_request *request)
{
	return request->modifier < LFT_BLOCKS;
}

static enum mad_status get_linear_table(const struct sma_request *request, uint8_t *out)
{
	switch_read_lft(request->node, (uint16_t)request->modifier, out);
	return MAD_OK;
}

/* An entry may name a port that the switch lacks: that is how a manager discards a LID. */
static enum mad_status set_linear_table(const struct sma_request *request, const uint8_t *in)
{
	return switch_write_lft(request->node, (uint16_t)request->modifier, in) ? SMA_NO_MEMORY
										: MAD_OK;
}

const struct sma_attribute sma_linear_table = {
	.id = UMAD_SM_ATTR_LINEAR_FT,
	.switches_only = true,
	.modifier_bits = UINT16_MAX,
	.in_range = block_in_range,
	.get = get_linear_table,
	.set = set_linear_table,
};
