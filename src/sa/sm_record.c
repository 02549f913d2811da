/* SMInfoRecord. While any other manager runs the stand-in does not, so there is one record. */
#include "server.h"

static enum mad_status begin(struct search *search)
{
	if (search_has(search, sm_record, lid))
		return search_begin_by_lid(search);
	search_visit_only(search, search->sa->nodes->manager);
	return MAD_OK;
}

static void visit_port(struct search *search, struct node_port *port)
{
	const struct node_set *nodes = search->sa->nodes;
	uint8_t record[SA_DATA_SIZE] = { 0 };

	if (port != nodes->manager || !search_sees(search, port))
		return;
	sm_record_set_lid(record, port_lid(port));
	sm_record_set_guid(record, port->guid);
	sm_record_set_activity(record, nodes->manager_activity);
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
