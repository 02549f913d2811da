/* CongestionControlTable: the delays that an adapter would put between its packets. */
#include "attribute.h"

static uint32_t count_blocks(const struct node *node UNUSED)
{
	return CC_TABLE_BLOCKS;
}

static void get_table(const struct cc_request *request, const struct cc_port *port, uint8_t *out)
{
	cc_table_set_limit(out, port->adapter.table_limit);
	cc_table_set_entries(out, port->adapter.table[request->block]);
}

static enum mad_status set_table(const struct cc_request *request, struct cc_port *port,
				 const uint8_t *in)
{
	if (cc_table_limit(in) >= CC_TABLE_BLOCKS * CC_TABLE_PER_BLOCK)
		return MAD_BAD_VALUE;
	port->adapter.table_limit = cc_table_limit(in);
	memcpy(port->adapter.table[request->block], cc_table_entries(in), CC_TABLE_BLOCK_SIZE);
	return MAD_OK;
}

const struct cc_attribute cc_table = {
	.id = CC_TABLE,
	.nodes = CC_ADAPTERS,
	.blocks = count_blocks,
	.get = get_table,
	.set = set_table,
};
