#include "attribute.h"
#include "gsad/node/tables.h"

static enum mad_status get_guid_info(const struct sma_request *request, uint8_t *out)
{
	port_read_guids(request->port, out);
	return MAD_OK;
}

static enum mad_status set_guid_info(const struct sma_request *request, const uint8_t *in)
{
	if (port_prepare_tables(request->port))
		return SMA_NO_MEMORY;
	port_write_guids(request->port, in);
	port_raise(request->port, EVENT_GID_CHANGE);
	return MAD_OK;
}

const struct sma_attribute sma_guid_info = {
	.id = UMAD_SM_ATTR_GUID_INFO,
	.get = get_guid_info,
	.set = set_guid_info,
};
