/* PortInfoRecord. */
#include "gsad/node/switch.h"
#include "server.h"

#define COMPONENT(field) \
	sa_component(&port_record_layout, &port_record_layout.fields[port_record_index_##field])

/* Those that OpenSM does not compare, and those that are compared on a condition. */
static uint64_t unmatched(const struct search *search, const struct node_port *end_port)
{
	uint64_t mask = COMPONENT(end_port_lid) | COMPONENT(options) | COMPONENT(init_reply) |
			COMPONENT(client_reregister) | COMPONENT(pkey_trap_suppression) |
			COMPONENT(max_credit_hint) | COMPONENT(round_trip);

	if (search->modifier & PORT_RECORD_MATCH_BITS)
		mask |= COMPONENT(capabilities) | COMPONENT(capabilities2);
	if (!(port_info_capabilities(end_port->info) & CAP_EXTENDED_SPEEDS))
		mask |= COMPONENT(speed_ext_active) | COMPONENT(speed_ext_supported) |
			COMPONENT(speed_ext_enabled);
	return mask;
}

static bool has_wanted_capabilities(const struct search *search, const uint8_t *record)
{
	uint32_t lacking =
		port_record_capabilities(search->wanted) & ~port_record_capabilities(record);
	uint32_t lacking2 =
		port_record_capabilities2(search->wanted) & ~port_record_capabilities2(record);

	return !(lacking && search->mask & COMPONENT(capabilities)) &&
	       !(lacking2 && search->mask & COMPONENT(capabilities2));
}

/* The port by which the manager's requests reach the node. */
static uint8_t local_port(const struct sa *sa, const struct node_port *port)
{
	if (!node_is_switch(port->node))
		return port->number;
	return switch_route(port->node, port_lid(sa->sm->port));
}

/* A requester that knows no extended speeds sees the fastest that it does know. */
static void show_as_qdr(uint8_t *info)
{
	uint8_t qdr = speed_table[SPEED_QDR].bit.base;

	port_info_set_speed_supported(info, port_info_speed_supported(info) | qdr);
	port_info_set_speed_enabled(info, port_info_speed_enabled(info) | qdr);
	port_info_set_speed_active(info, port_info_speed_active(info) | qdr);
}

static void offer(struct search *search, const struct node_port *port, uint64_t mask)
{
	uint8_t record[SA_DATA_SIZE] = { 0 }, *info = record + SA_ATTRIBUTE_OFFSET;

	search->work += 2;
	port_record_set_end_port_lid(record, port_lid(port));
	port_record_set_port(record, port->number);
	memcpy(info, port->info, SMP_DATA_SIZE);
	port_info_set_local_port(info, local_port(search->sa, port));
	/* Before the match, or the key could be guessed. */
	if (!search->trusted)
		port_info_set_m_key(info, 0);
	if (!records_match(&port_record_layout, mask, search->wanted, record) ||
	    (search->mask != mask && !has_wanted_capabilities(search, record)))
		return;

	if (search_has(search, port_record, options))
		port_record_set_options(record, port_record_options(search->wanted));
	if (!(port_record_options(record) & PORT_RECORD_EXTENDED_SPEEDS) &&
	    port_rate(port).speed >= SPEED_FDR)
		show_as_qdr(info);
	search_add(search, record);
}

/* OpenSM looks the port up by EndPortLID even if only PortInfo's own LID is selected. */
static enum mad_status begin(struct search *search)
{
	if (search->mask & COMPONENT(lid))
		search->mask |= COMPONENT(end_port_lid);
	return search_begin_by_lid(search);
}

static void visit_port(struct search *search, struct node_port *end_port)
{
	uint64_t mask = search->mask ? search->mask & ~unmatched(search, end_port) : 0;

	node_for_each_port(port, end_port->node)
		if (port_end_port(port) == end_port && search_sees(search, port))
			offer(search, port, mask);
}

const struct record_handler sa_port_record = {
	.attribute = UMAD_SA_ATTR_PORT_INFO_REC,
	.begin = begin,
	.visit_port = visit_port,
};
