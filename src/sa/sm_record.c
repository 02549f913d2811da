/* SMInfoRecord. While any other manager runs the stand-in does not, so there is one record. */
#include "server.h"

static enum mad_status begin(struct inquiry *inquiry)
{
	if (inquiry_has(inquiry, sm_record, lid))
		return inquiry_begin_by_lid(inquiry);
	inquiry_visit_only(inquiry, inquiry->sa->fabric->manager);
	return MAD_OK;
}

static void visit_port(struct inquiry *inquiry, struct node_port *port)
{
	const struct fabric *fabric = inquiry->sa->fabric;
	uint8_t record[SA_DATA_SIZE] = { 0 };

	if (port != fabric->manager || !inquiry_sees(inquiry, port))
		return;
	sm_record_set_lid(record, port_lid(port));
	sm_record_set_guid(record, port->guid);
	sm_record_set_activity(record, fabric->manager_activity);
	sm_record_set_state(record, SM_MASTER);
	inquiry_offer(inquiry, record);
}

const struct record_handler sa_sm_record = {
	.attribute = UMAD_SA_ATTR_SM_INFO_REC,
	.matched = SA_COMPONENT(sm_record, guid) | SA_COMPONENT(sm_record, priority) |
		   SA_COMPONENT(sm_record, state),
	.begin = begin,
	.visit_port = visit_port,
};
