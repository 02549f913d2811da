#include "partition.h"
#include "server.h"

/* With only the far end named, it is that one's links that are followed, backwards. */
static bool goes_backwards(const struct search *search)
{
	return search_has(search, link_record, to_lid) &&
	       !search_has(search, link_record, from_lid);
}

static enum mad_status begin(struct search *search)
{
	uint16_t lid = link_record_to_lid(search->wanted);

	if (!goes_backwards(search))
		return search_begin_by_lid(search);
	search_visit_only(search, sm_port_by_lid(search->sa->sm, lid));
	return MAD_OK;
}

static void offer(struct search *search, const struct node_port *from, const struct node_port *to)
{
	uint8_t record[SA_WORD_SIZE] = { 0 };

	if (search_has(search, link_record, to_lid) &&
	    !port_owns_lid(to, link_record_to_lid(search->wanted)))
		return;
	if (!search_sees(search, from) || !search_sees(search, to) ||
	    !ports_share_partition(from, to))
		return;
	link_record_set_from_lid(record, port_lid(from));
	link_record_set_from_port(record, from->number);
	link_record_set_to_port(record, to->number);
	link_record_set_to_lid(record, port_lid(to));
	search_offer(search, record);
}

static void visit_port(struct search *search, struct node_port *end_port)
{
	node_for_each_physical_port(port, end_port->node) {
		if (port_end_port(port) != end_port || port_state(port) == PORT_DOWN ||
		    !port->peer || !port_end_port(port->peer)->in_service)
			continue;
		if (goes_backwards(search))
			offer(search, port->peer, port);
		else
			offer(search, port, port->peer);
	}
}

const struct record_handler sa_link_record = {
	.attribute = UMAD_SA_ATTR_LINK_REC,
	.matched = SA_COMPONENT(link_record, from_port) | SA_COMPONENT(link_record, to_port),
	.begin = begin,
	.visit_port = visit_port,
};
