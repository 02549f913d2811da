#include "partition.h"
#include "server.h"

/* With only the far end named, it is that one's links that are followed, backwards. */
static bool goes_backwards(const struct inquiry *inquiry)
{
	return inquiry_has(inquiry, link_record, to_lid) &&
	       !inquiry_has(inquiry, link_record, from_lid);
}

static enum mad_status begin(struct inquiry *inquiry)
{
	uint16_t lid = link_record_to_lid(inquiry->wanted);

	if (!goes_backwards(inquiry))
		return inquiry_begin_by_lid(inquiry);
	inquiry_visit_only(inquiry, fabric_port_by_lid(inquiry->sa->fabric, lid));
	return MAD_OK;
}

static void offer(struct inquiry *inquiry, const struct node_port *from, const struct node_port *to)
{
	uint8_t record[SA_WORD_SIZE] = { 0 };

	if (inquiry_has(inquiry, link_record, to_lid) &&
	    !port_owns_lid(to, link_record_to_lid(inquiry->wanted)))
		return;
	if (!inquiry_sees(inquiry, from) || !inquiry_sees(inquiry, to) ||
	    !ports_share_partition(from, to))
		return;
	link_record_set_from_lid(record, port_lid(from));
	link_record_set_from_port(record, from->number);
	link_record_set_to_port(record, to->number);
	link_record_set_to_lid(record, port_lid(to));
	inquiry_offer(inquiry, record);
}

static void visit_port(struct inquiry *inquiry, struct node_port *end_port)
{
	node_for_each_physical_port(port, end_port->node) {
		if (port_end_port(port) != end_port || port_state(port) == PORT_DOWN ||
		    !port->peer || !port_end_port(port->peer)->in_service)
			continue;
		if (goes_backwards(inquiry))
			offer(inquiry, port->peer, port);
		else
			offer(inquiry, port, port->peer);
	}
}

const struct record_handler sa_link_record = {
	.attribute = UMAD_SA_ATTR_LINK_REC,
	.matched = SA_COMPONENT(link_record, from_port) | SA_COMPONENT(link_record, to_port),
	.begin = begin,
	.visit_port = visit_port,
};
