#include "group.h"

#include <infiniband/verbs.h>
#include <stdlib.h>

#include "gsad/node/switch.h"
#include "gsad/util/array.h"
#include "report.h"
#include "selector.h"

#define BROADCAST_QKEY 0x0b1b

_Static_assert(SA_MAX_GROUPS <= MFT_CAP, "each group needs an entry in the switches");

static struct group *group_of(struct slot_entry *entry)
{
	return entry ? container_of(entry, struct group, entry) : NULL;
}

struct group *group_find(const struct sa *sa, const uint8_t mgid[static GID_SIZE])
{
	return group_of(slot_table_find(&sa->multicast.groups, mgid, GID_SIZE));
}

struct group *group_at(const struct sa *sa, uint64_t slot)
{
	return group_of(slot_table_at(&sa->multicast.groups, slot));
}

/* The index of the first member whose GUID is not lower. */
static uint32_t place_of(const struct group *group, uint64_t guid)
{
	uint32_t low = 0, high = group->member_count;

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (group->members[middle].port->guid < guid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct member *group_find_member(const struct group *group, uint64_t guid)
{
	uint32_t place = place_of(group, guid);

	if (place == group->member_count || group->members[place].port->guid != guid)
		return NULL;
	return &group->members[place];
}

static void release(struct group *group, const struct member *member)
{
	tally_subtract(&group->sa->multicast.memberships, member->port->guid, 1);
}

static void remove_members(struct group *group)
{
	while (group->member_count) {
		const struct member *member = &group->members[--group->member_count];

		if (member->join_state)
			release(group, member);
	}
}

static void destroy(struct slot_entry *entry)
{
	struct group *group = group_of(entry);

	remove_members(group);
	free(group->members);
	tree_forget(&group->tree);
	slot_table_remove(&group->sa->multicast.groups, entry);
	free(group);
}

struct group *group_create(struct sa *sa, const uint8_t *record)
{
	uint32_t slot = (uint32_t)member_record_mlid(record) - LID_MULTICAST_BASE;
	struct group *group;

	if (sa->multicast.groups.count == SA_MAX_GROUPS)
		return NULL;
	group = calloc(1, sizeof(*group));
	if (!group)
		return NULL;
	if (slot_table_add(&sa->multicast.groups, &group->entry, member_record_mgid(record),
			   GID_SIZE, slot < SA_MAX_GROUPS ? slot : SLOT_ANY)) {
		free(group);
		return NULL;
	}
	group->sa = sa;
	memcpy(group->record, record, MEMBER_RECORD_SIZE);
	member_record_set_mlid(group->record, (uint16_t)(LID_MULTICAST_BASE + group->entry.slot));
	group->tree.mlid = member_record_mlid(group->record);
	return group;
}

/* A member that the tree leads to, for branches to grow toward. With none the tree is emptied. */
static const struct node_port *find_anchor(struct group *group)
{
	for (uint32_t i = 0; i < group->member_count; i++)
		if (tree_reaches(&group->tree, group->members[i].port))
			return group->members[i].port;
	tree_clear(&group->tree, group->sa);
	return NULL;
}

static struct member *add_member(struct group *group, struct node_port *port, bool proxy)
{
	const struct node_port *anchor = find_anchor(group);
	uint32_t place = place_of(group, port->guid);
	struct sa *sa = group->sa;
	struct member *member;

	if (!array_make_room((void **)&group->members, group->member_count, sizeof(*member)) ||
	    !sa_take_one(&sa->multicast.memberships, port, SA_MAX_MEMBERSHIPS))
		return NULL;
	member = &group->members[place];
	memmove(member + 1, member, (group->member_count++ - place) * sizeof(*member));
	*member = (struct member){ .port = port, .proxy = proxy };
	if (group->member_count == 1 && sa->multicast.inherited)
		tree_erase_foreign(&group->tree, sa);
	if (!tree_add(&group->tree, sa, port, anchor ?: port))
		group->stale = true;
	return member;
}

struct member *group_join(struct group *group, struct node_port *port, uint8_t join_state,
			  bool proxy)
{
	struct member *member =
		group_find_member(group, port->guid) ?: add_member(group, port, proxy);

	if (!member) {
		if (!group->member_count && !group->permanent)
			destroy(&group->entry);
		return NULL;
	}
	if (join_state & JOIN_FULL && !(member->join_state & JOIN_FULL) && !group->full_members++)
		report_group(group->sa, UMAD_SM_MGID_CREATED_TRAP, group->record);
	member->join_state |= join_state;
	return member;
}

static void dissolve(struct group *group)
{
	report_group(group->sa, UMAD_SM_MGID_DESTROYED_TRAP, group->record);
	tree_clear(&group->tree, group->sa);
	if (group->permanent)
		remove_members(group);
	else
		destroy(&group->entry);
}

/* Returns whether that was the last full member. */
static bool lower_state(struct group *group, struct member *member, uint8_t state)
{
	bool last =
		member->join_state & JOIN_FULL && !(state & JOIN_FULL) && !--group->full_members;

	member->join_state = state;
	if (!state)
		release(group, member);
	return last;
}

uint8_t group_leave(struct group *group, struct member *member, uint8_t join_state)
{
	uint8_t left = member->join_state & (uint8_t)~join_state;
	const struct node_port *outlet = port_outlet(member->port);

	if (lower_state(group, member, left)) {
		dissolve(group);
		return 0;
	}
	if (left)
		return left;
	group->member_count--;
	memmove(member, member + 1,
		(size_t)(group->members + group->member_count - member) * sizeof(*member));
	if (outlet && tree_cut(&group->tree, outlet))
		tree_prune_at(&group->tree, outlet->node);
	return 0;
}

void groups_cut(struct sa *sa, const struct node_port *port)
{
	for (uint32_t slot = 0; port && slot < sa->multicast.groups.capacity; slot++) {
		struct group *group = group_at(sa, slot);

		if (!group || !tree_cut(&group->tree, port))
			continue;
		group->stale = true;
		group->broken |= port->number && !port_is_end_port(port->peer);
	}
}

/* Returns whether the last full member was among them. */
static bool drop_absent_members(struct group *group)
{
	bool abandoned = false;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < group->member_count; i++) {
		struct member *member = &group->members[i];

		if (member->port->in_service)
			group->members[kept++] = *member;
		else
			abandoned |= lower_state(group, member, 0);
	}
	group->member_count = kept;
	return abandoned;
}

static void repair_tree(struct group *group)
{
	const struct node_port *anchor;

	if (group->broken)
		tree_clear(&group->tree, group->sa);
	anchor = find_anchor(group);
	group->stale = group->broken = false;
	for (uint32_t i = 0; i < group->member_count; i++) {
		struct node_port *port = group->members[i].port;

		if (tree_add(&group->tree, group->sa, port, anchor ?: port))
			anchor = anchor ?: port;
		else
			group->stale = true;
	}
	tree_prune(&group->tree, group->sa);
}

uint32_t group_update(struct group *group)
{
	struct sa *sa = group->sa;
	uint32_t searches = sa->sm->routes->searches, work;

	if (group->permanent)
		member_record_set_packet_life(group->record, sa_subnet_timeout(sa));
	if (!group->stale)
		return 0;
	work = group->member_count + group->tree.count;
	if (drop_absent_members(group))
		dissolve(group);
	else
		repair_tree(group);
	return 4 * work + (uint32_t)sa_route_work(sa, searches);
}

/* IPoIB's, in the default partition, with the values that OpenSM gives it. */
int groups_start(struct sa *sa)
{
	uint8_t record[MEMBER_RECORD_SIZE] = { 0 }, mgid[GID_SIZE];
	struct group *group;

	mgid_make_broadcast(mgid, UMAD_SA_MCM_ADDR_SCOPE_LINK_LOCAL, PKEY_DEFAULT);
	member_record_set_mgid(record, mgid);
	member_record_set_qkey(record, BROADCAST_QKEY);
	member_record_set_pkey(record, PKEY_DEFAULT);
	set_exactly(member_record, mtu, record, MTU_2048);
	set_exactly(member_record, rate, record, IBV_RATE_10_GBPS);
	set_exactly(member_record, packet_life, record, sa_subnet_timeout(sa));
	member_record_set_scope(record, UMAD_SA_MCM_ADDR_SCOPE_LINK_LOCAL);
	member_record_set_join_state(record, UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER);
	group = group_create(sa, record);
	if (!group)
		return -ENOMEM;
	group->permanent = true;
	sa->multicast.inherited = false;
	node_set_for_each(node, sa->nodes)
		sa->multicast.inherited |= node_is_switch(node) && node->sw->mft;
	return 0;
}

void groups_clear(struct sa *sa)
{
	slot_table_clear(&sa->multicast.groups, destroy);
	tally_clear(&sa->multicast.memberships);
}
