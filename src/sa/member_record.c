/* MCMemberRecord: a Set joins, and creates the group if need be; a Delete leaves. */
#include "group.h"
#include "partition.h"
#include "selector.h"

#define COMPONENT(field) SA_COMPONENT(member_record, field)

#define JOIN_COMPONENTS (COMPONENT(mgid) | COMPONENT(port_gid) | COMPONENT(join_state))
#define CREATE_COMPONENTS                                                               \
	(COMPONENT(qkey) | COMPONENT(traffic_class) | COMPONENT(pkey) | COMPONENT(sl) | \
	 COMPONENT(flow_label))
/* A request that gives one of these must give the group's value. */
#define FIXED_COMPONENTS                                                                      \
	(COMPONENT(qkey) | COMPONENT(traffic_class) | COMPONENT(sl) | COMPONENT(flow_label) | \
	 COMPONENT(hop_limit))

/* In an MGID's second byte, all but the transient flag. */
#define MGID_RESERVED_FLAGS 0xe0

#define wanted_mtu(search, mask) SELECTION(member_record, mtu, &mtu_scale, (search)->wanted, mask)
#define wanted_rate(search, mask) \
	SELECTION(member_record, rate, &rate_scale, (search)->wanted, mask)

static const uint8_t no_gid[GID_SIZE];

static bool has_valid_selectors(const struct search *search)
{
	return selection_is_valid(wanted_mtu(search, search->mask)) &&
	       selection_is_valid(wanted_rate(search, search->mask));
}

static bool agrees_on_keys(const struct search *search, const uint8_t *group)
{
	return records_match(&member_record_layout, search->mask & FIXED_COMPONENTS, search->wanted,
			     group) &&
	       (!search_has(search, member_record, pkey) ||
		pkey_matches(member_record_pkey(search->wanted), member_record_pkey(group)));
}

/* Against a group, OpenSM lets a selector count even without its value's component. */
static bool agrees_on_selectors(const struct search *search, const uint8_t *group)
{
	uint64_t mask = search->mask | COMPONENT(mtu) | COMPONENT(rate);

	return selection_accepts(wanted_mtu(search, mask), member_record_mtu(group)) &&
	       selection_accepts(wanted_rate(search, mask), member_record_rate(group));
}

static void read_member(const struct group *group, const struct member *member, uint8_t *record)
{
	uint8_t gid[GID_SIZE];

	port_gid(member->port, gid);
	memcpy(record, group->record, MEMBER_RECORD_SIZE);
	member_record_set_port_gid(record, gid);
	member_record_set_join_state(record, member->join_state);
	member_record_set_proxy_join(record, member->proxy);
}

static enum mad_status begin(struct search *search)
{
	const struct group *group;

	if (!has_valid_selectors(search))
		return SA_INVALID;
	if (!search_has(search, member_record, mgid)) {
		search->end = search->sa->multicast.groups.capacity;
		return MAD_OK;
	}
	group = group_find(search->sa, member_record_mgid(search->wanted));
	if (group) {
		search->next = group->entry.slot;
		search->end = search->next + 1;
	}
	return MAD_OK;
}

/* Only a trusted requester learns who the members are. @member may be NULL, for the group. */
static void offer(struct search *search, const struct group *group, const struct member *member)
{
	uint8_t record[MEMBER_RECORD_SIZE];

	if (member)
		read_member(group, member, record);
	else
		memcpy(record, group->record, sizeof(record));
	if (!search_matches(search, record))
		return;
	if (!search->trusted) {
		member_record_set_port_gid(record, no_gid);
		member_record_set_join_state(record, 0);
		member_record_set_proxy_join(record, false);
	}
	search_add(search, record);
}

static void visit(struct search *search, uint64_t slot)
{
	struct group *group = group_at(search->sa, slot);
	struct member *member;

	if (!group || !port_in_partition(search->requester, member_record_pkey(group->record)) ||
	    !agrees_on_keys(search, group->record) || !agrees_on_selectors(search, group->record))
		return;
	if (search_has(search, member_record, port_gid)) {
		member = group_find_member(group, gid_guid(member_record_port_gid(search->wanted)));
		if (member)
			offer(search, group, member);
	} else if (search->trusted) {
		for (uint32_t i = 0; i < group->member_count; i++)
			offer(search, group, &group->members[i]);
	} else {
		offer(search, group, NULL);
	}
}

static enum mad_status check_change(const struct search *search)
{
	uint64_t prefix = gid_prefix(member_record_port_gid(search->wanted));

	if (~search->mask & JOIN_COMPONENTS)
		return SA_INSUFFICIENT;
	if (!has_valid_selectors(search))
		return SA_INVALID;
	if (prefix != DEFAULT_GID_PREFIX && prefix != sa_prefix(search->sa))
		return SA_INVALID_GID;
	return member_record_join_state(search->wanted) ? MAD_OK : SA_INVALID;
}

/* A port's own membership is for it alone to change; one by proxy is for all of the partition. */
static bool may_change(const struct search *search, const struct group *group,
		       const struct member *member)
{
	if (member->proxy)
		return port_in_partition(search->requester, member_record_pkey(group->record));
	return member->port == search->requester;
}

static bool may_join(const struct search *search, const struct node_port *port,
		     const uint8_t *group)
{
	return agrees_on_selectors(search, group) &&
	       port_info_neighbor_mtu(port->info) >= member_record_mtu(group) &&
	       rate_code_compare(link_rate_code(port_rate(port)), member_record_rate(group)) >= 0 &&
	       port_in_partition(port, member_record_pkey(group));
}

/* An IPoIB group must agree with its partition's broadcast group, unless it is that one. */
static bool fits_broadcast_group(const struct search *search, const uint8_t *mgid)
{
	uint8_t broadcast_mgid[GID_SIZE];
	const struct group *broadcast;

	mgid_make_broadcast(broadcast_mgid, mgid_scope(mgid), (uint16_t)bits_get(mgid, 32, 16));
	if (!memcmp(mgid, broadcast_mgid, GID_SIZE))
		return true;
	broadcast = group_find(search->sa, broadcast_mgid);
	return broadcast && agrees_on_keys(search, broadcast->record);
}

static bool is_valid_mgid(const struct search *search, const uint8_t *mgid)
{
	uint16_t signature = mgid_signature(mgid);

	if (!gid_is_multicast(mgid))
		return false;
	if (signature == SIGNATURE_IPV4 || signature == SIGNATURE_IPV6)
		return fits_broadcast_group(search, mgid);
	return !(mgid[1] & MGID_RESERVED_FLAGS) &&
	       (signature != SIGNATURE_SA || mgid_scope(mgid) != UMAD_SA_MCM_ADDR_SCOPE_LINK_LOCAL);
}

static void choose_mgid(const struct search *search, uint8_t *record)
{
	struct sa *sa = search->sa;
	uint8_t mgid[GID_SIZE];
	uint8_t scope = search_has(search, member_record, scope)
				? member_record_scope(record)
				: UMAD_SA_MCM_ADDR_SCOPE_LINK_LOCAL;

	do
		mgid_make(mgid, scope, SIGNATURE_SA, (uint32_t)(sa_prefix(sa) >> 32),
			  sa_prefix(sa) << 32 | ++sa->multicast.last_serial);
	while (group_find(sa, mgid));
	member_record_set_mgid(record, mgid);
}

/* The new group is as good as its first port and the request allow. */
static enum mad_status create(struct search *search, const struct node_port *port,
			      struct group **group)
{
	const uint8_t *mgid = member_record_mgid(search->wanted);
	uint8_t mtu = port_info_neighbor_mtu(port->info), rate = link_rate_code(port_rate(port));
	uint8_t record[MEMBER_RECORD_SIZE];

	if (!(member_record_join_state(search->wanted) & JOIN_FULL))
		return SA_INVALID;
	if (~search->mask & CREATE_COMPONENTS)
		return SA_INSUFFICIENT;
	if ((!gid_is_zero(mgid) && !is_valid_mgid(search, mgid)) ||
	    !selection_apply(wanted_mtu(search, search->mask), &mtu) ||
	    !selection_apply(wanted_rate(search, search->mask), &rate))
		return SA_INVALID;

	memcpy(record, search->wanted, sizeof(record));
	member_record_set_port_gid(record, no_gid);
	member_record_set_proxy_join(record, false);
	set_exactly(member_record, mtu, record, mtu);
	set_exactly(member_record, rate, record, rate);
	member_record_set_packet_life_selector(record, UMAD_SA_SELECTOR_EXACTLY);
	if (!may_join(search, port, record))
		return SA_INVALID;
	if (gid_is_zero(mgid))
		choose_mgid(search, record);
	*group = group_create(search->sa, record);
	return *group ? MAD_OK : SA_NO_RESOURCES;
}

static enum mad_status admit(const struct search *search, const struct node_port *port,
			     const struct group *group)
{
	const struct member *member = group_find_member(group, port->guid);

	if (!agrees_on_keys(search, group->record) || !may_join(search, port, group->record) ||
	    (member && !may_change(search, group, member)))
		return SA_INVALID;
	return MAD_OK;
}

static enum mad_status join(struct search *search)
{
	const uint8_t *wanted = search->wanted, *gid = member_record_port_gid(wanted);
	struct node_port *port = sa_port_by_guid(search->sa, gid_guid(gid));
	struct group *group = group_find(search->sa, member_record_mgid(wanted));
	enum mad_status status = check_change(search);
	uint8_t record[MEMBER_RECORD_SIZE];
	const struct member *member;

	if (status)
		return status;
	if (!port || !search_sees(search, port) ||
	    (search_has(search, member_record, pkey) &&
	     !(member_record_pkey(wanted) & PKEY_BASE_MASK)))
		return SA_INVALID;
	status = group ? admit(search, port, group) : create(search, port, &group);
	if (status)
		return status;

	member = group_join(group, port, member_record_join_state(wanted),
			    port != search->requester);
	if (!member)
		return SA_NO_RESOURCES;
	read_member(group, member, record);
	member_record_set_port_gid(record, gid);
	search_add(search, record);
	return MAD_OK;
}

static enum mad_status leave(struct search *search)
{
	const uint8_t *wanted = search->wanted, *gid = member_record_port_gid(wanted);
	struct group *group = group_find(search->sa, member_record_mgid(wanted));
	struct member *member = group ? group_find_member(group, gid_guid(gid)) : NULL;
	uint8_t join_state = member_record_join_state(wanted), record[MEMBER_RECORD_SIZE];
	enum mad_status status = check_change(search);

	if (status)
		return status;
	if (!member || join_state & ~member->join_state || !may_change(search, group, member))
		return SA_INVALID;
	read_member(group, member, record);
	member_record_set_port_gid(record, gid);
	member_record_set_join_state(record, group_leave(group, member, join_state));
	search_add(search, record);
	return MAD_OK;
}

const struct record_handler sa_member_record = {
	.attribute = UMAD_SA_ATTR_MCMEMBER_REC,
	.matched = COMPONENT(mgid) | COMPONENT(mlid) | COMPONENT(scope) | COMPONENT(join_state) |
		   COMPONENT(proxy_join),
	.begin = begin,
	.visit = visit,
	.set = join,
	.remove = leave,
};
