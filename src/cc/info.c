#include "attribute.h"

static void get_info(const struct cc_request *request, const struct cc_port *port UNUSED,
		     uint8_t *out)
{
	cc_info_set_table_cap(out, node_is_switch(request->node) ? 0 : CC_TABLE_BLOCKS);
}

const struct cc_attribute cc_info = {
	.id = CC_INFO,
	.get = get_info,
};
