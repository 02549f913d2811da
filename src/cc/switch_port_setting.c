#include "attribute.h"

static uint32_t count_blocks(const struct node *node)
{
	return node->port_count / CC_PORTS_PER_BLOCK + 1;
}

static void get_ports(const struct cc_request *request, const struct cc_port *port, uint8_t *out)
{
	memcpy(out, port->sw.ports + (size_t)request->block * CC_PORTS_PER_BLOCK,
	       CC_PORTS_PER_BLOCK * sizeof(port->sw.ports[0]));
}

static enum mad_status set_ports(const struct cc_request *request, struct cc_port *port,
				 const uint8_t *in)
{
	uint32_t first = request->block * CC_PORTS_PER_BLOCK;
	uint32_t end = MIN(first + CC_PORTS_PER_BLOCK, request->node->port_count + 1U);

	for (uint32_t number = first; number < end; number++, in += CC_PORT_ELEMENT_SIZE)
		if (cc_port_element_valid(in))
			memcpy(port->sw.ports[number], in, CC_PORT_ELEMENT_SIZE);
	return MAD_OK;
}

const struct cc_attribute cc_switch_port_setting = {
	.id = CC_SWITCH_PORT_SETTING,
	.nodes = CC_SWITCHES,
	.blocks = count_blocks,
	.get = get_ports,
	.set = set_ports,
};
