#include "attribute.h"
#include "gsad/node/tables.h"

#define BLOCK_AND_PORT 0xffff00ffU

static enum vlarb_block block_of(const struct sma_request *request)
{
	return request->modifier >> 16;
}

/* The other two blocks would hold entries past the 32nd. */
static bool block_in_range(const struct sma_request *request)
{
	return block_of(request) == VLARB_LOW || block_of(request) == VLARB_HIGH;
}

static enum mad_status get_vlarb_table(const struct sma_request *request, uint8_t *out)
{
	port_read_vlarb(request->port, block_of(request), out);
	return MAD_OK;
}

static enum mad_status set_vlarb_table(const struct sma_request *request, const uint8_t *in)
{
	if (port_prepare_tables(request->port))
		return SMA_NO_MEMORY;
	port_write_vlarb(request->port, block_of(request), in);
	return MAD_OK;
}

const struct sma_attribute sma_vlarb_table = {
	.id = UMAD_SM_ATTR_VL_ARB_TABLE,
	.modifier_bits = BLOCK_AND_PORT,
	.selector = SELECT_SWITCH_PORT,
	.in_range = block_in_range,
	.get = get_vlarb_table,
	.set = set_vlarb_table,
};
