#include "attribute.h"

static enum mad_status get_node_info(const struct sma_request *request, uint8_t *out)
{
	node_read_info(request->arrival, out);
	return MAD_OK;
}

const struct sma_attribute sma_node_info = {
	.id = UMAD_SM_ATTR_NODE_INFO,
	.get = get_node_info,
};
