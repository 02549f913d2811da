/* InformInfoRecord: who has subscribed to what. As in OpenSM, Enum is always 0. */
#include "report.h"

static enum mad_status begin(struct search *search)
{
	search->end = search->sa->subscriptions.capacity;
	return MAD_OK;
}

static void visit(struct search *search, uint64_t slot)
{
	struct subscription *subscription =
		subscription_of(slot_table_at(&search->sa->subscriptions, slot));
	uint8_t record[SA_DATA_SIZE] = { 0 }, gid[GID_SIZE];

	if (!subscription || !subscription->subscriber->in_service ||
	    !search_sees(search, subscription->subscriber))
		return;
	port_gid(subscription->subscriber, gid);
	inform_record_set_subscriber_gid(record, gid);
	memcpy(record + INFORM_RECORD_INFO_OFFSET, subscription->info, INFORM_INFO_SIZE);
	if (!search->trusted)
		inform_record_set_qp(record, 0);
	search_offer(search, record);
}

const struct record_handler sa_inform_record = {
	.attribute = UMAD_SA_ATTR_INFORM_INFO_REC,
	.matched =
		SA_COMPONENT(inform_record, subscriber_gid) | SA_COMPONENT(inform_record, serial),
	.begin = begin,
	.visit = visit,
};
