/* InformInfo: a Set subscribes or unsubscribes. */
#include "report.h"

/* The subscriber, and what it asks for. */
struct identity {
	uint64_t guid;
	uint16_t pkey_index;
	uint8_t info[INFORM_INFO_SIZE];
	uint16_t unused;
};

_Static_assert(sizeof(struct identity) == SLOT_KEY_SIZE, "no padding, which a key would include");

static struct identity identify(const struct search *search, const uint8_t *info)
{
	struct identity identity = { .guid = search->requester->guid,
				     .pkey_index = search->request->peer.pkey_index };

	memcpy(identity.info, info, INFORM_INFO_SIZE);
	inform_info_set_subscribe(identity.info, false);
	if (!gid_is_zero(inform_info_gid(info))) {
		inform_info_set_lid_begin(identity.info, 0);
		inform_info_set_lid_end(identity.info, 0);
	}
	return identity;
}

/* Ports that are named, by GID or by a range of LIDs, must all be in the requester's sight. */
static bool may_subscribe(const struct search *search, const uint8_t *info)
{
	const struct sm_view *sm = search->sa->sm;
	uint16_t begin = inform_info_lid_begin(info);
	uint16_t end = MIN(inform_info_lid_end(info) ?: begin, sm->top_lid);
	const struct node_port *port;

	if (!gid_is_zero(inform_info_gid(info))) {
		port = sa_port_by_guid(search->sa, gid_guid(inform_info_gid(info)));
		return port && search_sees(search, port);
	}
	if (begin == INFORM_ANY)
		return true;
	for (uint16_t lid = begin; lid <= end; lid++) {
		port = sm_port_by_lid(sm, lid);
		if (port && !search_sees(search, port))
			return false;
	}
	return begin <= sm->top_lid;
}

static enum mad_status subscribe(struct search *search)
{
	struct sa *sa = search->sa;
	struct subscription *subscription;
	uint8_t info[INFORM_INFO_SIZE];
	struct identity identity;

	/* Reports go to the queue pair that asked, whichever the request names. */
	memcpy(info, search->wanted, sizeof(info));
	inform_info_set_qp(info, search->request->peer.qp);
	if (!may_subscribe(search, info))
		return SA_INVALID;
	identity = identify(search, info);
	subscription =
		subscription_of(slot_table_find(&sa->subscriptions, &identity, sizeof(identity)));
	if (!subscription)
		subscription =
			subscription_create(sa, search->requester, &identity, sizeof(identity));
	if (!subscription)
		return SA_NO_RESOURCES;

	subscription->trusted = search->trusted;
	memcpy(subscription->info, info, sizeof(info));
	subscription_renew(subscription, search->reply);
	return MAD_OK;
}

static enum mad_status unsubscribe(struct search *search)
{
	struct identity identity = identify(search, search->wanted);
	struct slot_entry *entry =
		slot_table_find(&search->sa->subscriptions, &identity, sizeof(identity));

	if (!entry)
		return SA_INVALID;
	subscription_destroy(entry);
	return MAD_OK;
}

static enum mad_status set(struct search *search)
{
	uint8_t *info = search->wanted;
	enum mad_status status;

	if (inform_info_subscribe(info) > 1 || (!search->trusted && inform_info_is_generic(info) &&
						trap_shows_keys(inform_info_trap_number(info))))
		status = SA_INVALID;
	else
		status = inform_info_subscribe(info) ? subscribe(search) : unsubscribe(search);

	if (status)
		inform_info_set_subscribe(info, false);
	else
		search_add(search, info);
	return status;
}

const struct record_handler sa_inform_info = {
	.attribute = UMAD_ATTR_INFORM_INFO,
	.set = set,
};
