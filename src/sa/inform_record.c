/* InformInfoRecord: who has subscribed to what. As in OpenSM, Enum is always 0. */
#include "report.h"

static enum mad_status begin(struct inquiry *inquiry)
{
	inquiry->end = inquiry->sa->subscriptions.capacity;
	return MAD_OK;
}

static void visit(struct inquiry *inquiry, uint64_t slot)
{
	struct subscription *subscription =
		subscription_of(roster_at(&inquiry->sa->subscriptions, slot));
	uint8_t record[SA_DATA_SIZE] = { 0 }, gid[GID_SIZE];

	if (!subscription || !subscription->subscriber->in_service ||
	    !inquiry_sees(inquiry, subscription->subscriber))
		return;
	port_gid(subscription->subscriber, gid);
	inform_record_set_subscriber_gid(record, gid);
	memcpy(record + INFORM_RECORD_INFO_OFFSET, subscription->info, INFORM_INFO_SIZE);
	if (!inquiry->trusted)
		inform_record_set_qp(record, 0);
	inquiry_offer(inquiry, record);
}

const struct record_handler sa_inform_record = {
	.attribute = UMAD_SA_ATTR_INFORM_INFO_REC,
	.matched =
		SA_COMPONENT(inform_record, subscriber_gid) | SA_COMPONENT(inform_record, serial),
	.begin = begin,
	.visit = visit,
};
