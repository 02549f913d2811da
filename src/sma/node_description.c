#include "attribute.h"

static enum mad_status get_node_description(const struct sma_request *request, uint8_t *out)
{
	node_description_set_text(out, request->node->description);
	return MAD_OK;
}

const struct sma_attribute sma_node_description = {
	.id = UMAD_SM_ATTR_NODE_DESC,
	.get = get_node_description,
};
