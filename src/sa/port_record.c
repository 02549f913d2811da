/* PortInfoRecord. */
#include "gsad/node/switch.h"
#include "server.h"

#define COMPONENT(field) \
	sa_component(&port_record_layout, &port_record_layout.fields[port_record_index_##field])

/* Those that OpenSM does not compare, and those that are compared on a condition. */
static uint64_t unmatched(const struct inquiry *inquiry, const struct node_port *end_port)
{
	uint64_t mask = COMPONENT(end_port_lid) | COMPONENT(options) | COMPONENT(init_reply) |
			COMPONENT(client_reregister) | COMPONENT(pkey_trap_suppression) |
			COMPONENT(max_credit_hint) | COMPONENT(round_trip);

	if (inquiry->modifier & PORT_RECORD_MATCH_BITS)
		mask |= COMPONENT(capabilities) | COMPONENT(capabilities2);
	if (!(port_info_capabilities(end_port->info) & CAP_EXTENDED_SPEEDS))
		mask |= COMPONENT(speed_ext_active) | COMPONENT(speed_ext_supported) |
			COMPONENT(speed_ext_enabled);
	return mask;
}

static bool has_wanted_capabilities(const struct inquiry *inquiry, const uint8_t *record)
{
	uint32_t lacking =
		port_record_capabilities(inquiry->wanted) & ~port_record_capabilities(record);
	uint32_t lacking2 =
		port_record_capabilities2(inquiry->wanted) & ~port_record_capabilities2(record);

	return !(lacking && inquiry->mask & COMPONENT(capabilities)) &&
	       !(lacking2 && inquiry->mask & COMPONENT(capabilities2));
}

/* The port by which the manager's requests reach the node. */
static uint8_t local_port(const struct sa *sa, const struct node_port *port)
{
	if (!node_is_switch(port->node))
		return port->number;
	return switch_route(port->node, port_lid(sa->fabric->manager));
}

/* A requester that knows no extended speeds sees the fastest that it does know. */
static void show_as_qdr(uint8_t *info)
{
	uint8_t qdr = speed_table[SPEED_QDR].bit.base;

	port_info_set_speed_supported(info, port_info_speed_supported(info) | qdr);
	port_info_set_speed_enabled(info, port_info_speed_enabled(info) | qdr);
	port_info_set_speed_active(info, port_info_speed_active(info) | qdr);
}

static void offer(struct inquiry *inquiry, const struct node_port *port, uint64_t mask)
{
	uint8_t record[SA_DATA_SIZE] = { 0 }, *info = record + SA_ATTRIBUTE_OFFSET;

	inquiry->work += 2;
	port_record_set_end_port_lid(record, port_lid(port));
	port_record_set_port(record, port->number);
	memcpy(info, port->info, SMP_DATA_SIZE);
	port_info_set_local_port(info, local_port(inquiry->sa, port));
	/* Before the match, or the key could be guessed. */
	if (!inquiry->trusted)
		port_info_set_m_key(info, 0);
	if (!records_match(&port_record_layout, mask, inquiry->wanted, record) ||
	    (inquiry->mask != mask && !has_wanted_capabilities(inquiry, record)))
		return;

	if (inquiry_has(inquiry, port_record, options))
		port_record_set_options(record, port_record_options(inquiry->wanted));
	if (!(port_record_options(record) & PORT_RECORD_EXTENDED_SPEEDS) &&
	    port_rate(port).speed >= SPEED_FDR)
		show_as_qdr(info);
	inquiry_add(inquiry, record);
}

/* OpenSM looks the port up by EndPortLID even if only PortInfo's own LID is selected. */
static enum mad_status begin(struct inquiry *inquiry)
{
	if (inquiry->mask & COMPONENT(lid))
		inquiry->mask |= COMPONENT(end_port_lid);
	return inquiry_begin_by_lid(inquiry);
}

static void visit_port(struct inquiry *inquiry, struct node_port *end_port)
{
	uint64_t mask = inquiry->mask ? inquiry->mask & ~unmatched(inquiry, end_port) : 0;

	node_for_each_port(port, end_port->node)
		if (port_end_port(port) == end_port && inquiry_sees(inquiry, port))
			offer(inquiry, port, mask);
}

const struct record_handler sa_port_record = {
	.attribute = UMAD_SA_ATTR_PORT_INFO_REC,
	.begin = begin,
	.visit_port = visit_port,
};
