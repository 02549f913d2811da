#include "attribute.h"
#include "gsad/node/tables.h"

/* The modifier has the port of entry above the port of exit. A Set may mean all of either. */
#define PORT_PAIR 0xffffU
#define ALL_OUT_PORTS (1U << 16)
#define ALL_IN_PORTS (1U << 17)

struct port_range {
	unsigned int first, last;
};

static uint8_t in_port_of(const struct sma_request *request)
{
	return node_is_switch(request->node) ? (uint8_t)(request->modifier >> 8) : 0;
}

static bool in_port_in_range(const struct sma_request *request)
{
	return in_port_of(request) <= request->node->port_count;
}

static struct port_range range_of(const struct sma_request *request, uint32_t all, uint8_t one)
{
	if (node_is_switch(request->node) && request->modifier & all)
		return (struct port_range){ 0, request->node->port_count };
	return (struct port_range){ one, one };
}

static enum mad_status get_sl2vl_table(const struct sma_request *request, uint8_t *out)
{
	port_read_sl2vl(request->port, in_port_of(request), out);
	return MAD_OK;
}

static enum mad_status set_sl2vl_table(const struct sma_request *request, const uint8_t *in)
{
	struct port_range exits = range_of(request, ALL_OUT_PORTS, request->port->number);
	struct port_range entries = range_of(request, ALL_IN_PORTS, in_port_of(request));
	struct node_port *ports = request->node->ports;

	for (unsigned int i = exits.first; i <= exits.last; i++)
		if (port_prepare_tables(&ports[i]))
			return SMA_NO_MEMORY;
	for (unsigned int i = exits.first; i <= exits.last; i++)
		for (unsigned int entry = entries.first; entry <= entries.last; entry++)
			port_write_sl2vl(&ports[i], (uint8_t)entry, in);
	return MAD_OK;
}

const struct sma_attribute sma_sl2vl_table = {
	.id = UMAD_SM_ATTR_SLVL_TABLE,
	.modifier_bits = PORT_PAIR | ALL_OUT_PORTS | ALL_IN_PORTS,
	.selector = SELECT_SWITCH_PORT,
	.in_range = in_port_in_range,
	.get = get_sl2vl_table,
	.set = set_sl2vl_table,
};
