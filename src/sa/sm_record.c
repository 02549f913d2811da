/* SMInfoRecord. The built-in SM runs only while no other does, so there is one record. */
#include "server.h"

static enum mad_status begin(struct search *search)
{
	if (search_has(search, sm_record, lid))
		return search_begin_by_lid(search);
	search_visit_only(search, search->sa->sm->port);
	return MAD_OK;
}

static void visit_port(struct search *search, struct node_port *port)
{
	const struct sm_view *sm = search->sa->sm;
	uint8_t record[SA_DATA_SIZE] = { 0 };

	if (port != sm->port || !search_sees(search, port))
		return;
	sm_record_set_lid(record, port_lid(port));
	sm_record_set_guid(record, port->guid);
	sm_record_set_activity(record, sm->activity);
	sm_record_set_state(record, SM_MASTER);
	search_offer(search, record);
}

const struct record_handler sa_sm_record = {
	.attribute = UMAD_SA_ATTR_SM_INFO_REC,
	.matched = SA_COMPONENT(sm_record, guid) | SA_COMPONENT(sm_record, priority) |
		   SA_COMPONENT(sm_record, state),
	.begin = begin,
	.visit_port = visit_port,
};
