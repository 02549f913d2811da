#include "attribute.h"
#include "gsad/node/tables.h"

static uint16_t block_of(const struct sma_request *request)
{
	return (uint16_t)request->modifier;
}

static bool block_in_range(const struct sma_request *request)
{
	return block_of(request) * PKEYS_PER_BLOCK < port_pkey_cap(request->port);
}

static enum mad_status get_pkey_table(const struct sma_request *request, uint8_t *out)
{
	port_read_pkeys(request->port, block_of(request), out);
	return MAD_OK;
}

static enum mad_status set_pkey_table(const struct sma_request *request, const uint8_t *in)
{
	uint8_t old[SMP_DATA_SIZE] = { 0 };

	port_read_pkeys(request->port, block_of(request), old);
	if (!memcmp(old, in, sizeof(old)))
		return MAD_OK;
	if (port_prepare_tables(request->port))
		return SMA_NO_MEMORY;
	port_write_pkeys(request->port, block_of(request), in);
	port_raise(request->port, EVENT_PKEY_CHANGE);
	return MAD_OK;
}

const struct sma_attribute sma_pkey_table = {
	.id = UMAD_SM_ATTR_PKEY_TABLE,
	.modifier_bits = UINT32_MAX,
	.selector = SELECT_SWITCH_PORT_BY_TOP,
	.in_range = block_in_range,
	.get = get_pkey_table,
	.set = set_pkey_table,
};
