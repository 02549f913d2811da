#include "group.h"

#include <infiniband/verbs.h>
#include <stdlib.h>

#include "gsad/node/switch.h"
#include "report.h"
#include "selector.h"

#define BROADCAST_QKEY 0x0b1b
/* After a switch had no memory for its table. */
#define RETRY_DELAY SECOND

_Static_assert(SA_MAX_GROUPS <= MFT_CAP, "each group needs an entry in the switches");

static void rebuild_trees(struct timer *timer);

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

static void rebuild_later(struct group *group, uint64_t delay)
{
	struct sa *sa = group->sa;

	if (list_empty(&group->stale))
		list_append(&sa->multicast.stale, &group->stale);
	timer_start(sa_timers(sa), &sa->multicast.timer, delay, rebuild_trees);
}

static const struct node_port *first_port(const struct group *group)
{
	return list_first(&group->members, struct member, link)->port;
}

static void remove_member(struct group *group, struct member *member)
{
	map_remove(&group->members_by_guid, member->port->guid);
	list_remove(&member->link);
	group->sa->multicast.memberships--;
	free(member);
}

static void remove_members(struct group *group)
{
	struct member *member;

	list_for_each_safe(member, &group->members, link)
		remove_member(group, member);
	map_clear(&group->members_by_guid);
}

static void destroy(struct slot_entry *entry)
{
	struct group *group = group_of(entry);

	remove_members(group);
	tree_forget(&group->tree);
	list_remove(&group->stale);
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
	list_init(&group->members);
	list_init(&group->stale);
	memcpy(group->record, record, MEMBER_RECORD_SIZE);
	member_record_set_mlid(group->record, (uint16_t)(LID_MULTICAST_BASE + group->entry.slot));
	group->tree.mlid = member_record_mlid(group->record);
	return group;
}

static struct member *add_member(struct group *group, struct node_port *port, bool proxy)
{
	struct member *member;

	if (group->sa->multicast.memberships == SA_MAX_MEMBERSHIPS)
		return NULL;
	member = malloc(sizeof(*member));
	if (!member || map_put(&group->members_by_guid, port->guid, member)) {
		free(member);
		return NULL;
	}
	*member = (struct member){ .port = port, .proxy = proxy };
	list_append(&group->members, &member->link);
	group->sa->multicast.memberships++;
	if (group->members_by_guid.count == 1 && group->sa->multicast.inherited)
		tree_erase_foreign(&group->tree, group->sa->nodes);
	if (tree_add(&group->tree, port, first_port(group)))
		rebuild_later(group, RETRY_DELAY);
	return member;
}

struct member *group_join(struct group *group, struct node_port *port, uint8_t join_state,
			  bool proxy)
{
	struct member *member =
		group_find_member(group, port->guid) ?: add_member(group, port, proxy);

	if (!member) {
		if (list_empty(&group->members) && !group->permanent)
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
	tree_clear(&group->tree);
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
		remove_member(group, member);
	return last;
}

/* Whether a member is attached to the same switch as @port, so that the branch is still needed. */
static bool has_member_beside(const struct group *group, const struct node_port *port)
{
	struct node *node = port->number && port->peer ? port->peer->node : port->node;

	node_for_each_physical_port(other, node)
		if (other->peer && port_is_end_port(other->peer) &&
		    group_find_member(group, other->peer->guid))
			return true;
	return false;
}

uint8_t group_leave(struct group *group, struct member *member, uint8_t join_state)
{
	uint8_t left = member->join_state & (uint8_t)~join_state;
	const struct node_port *port = member->port;

	if (lower_state(group, member, left)) {
		dissolve(group);
		return 0;
	}
	if (left)
		return left;
	tree_remove(&group->tree, port);
	if (!has_member_beside(group, port))
		rebuild_later(group, 0);
	return 0;
}

/* Returns 0 or -ENOMEM. The group may be gone afterwards, unless it fails. */
static int rebuild_tree(struct group *group)
{
	struct member *member;
	bool abandoned = false;

	list_remove(&group->stale);
	list_for_each_safe(member, &group->members, link)
		if (!member->port->in_service)
			abandoned |= lower_state(group, member, 0);
	if (abandoned) {
		dissolve(group);
		return 0;
	}
	tree_clear(&group->tree);
	list_for_each(member, &group->members, link)
		if (tree_add(&group->tree, member->port, first_port(group)))
			return -ENOMEM;
	return 0;
}

static void rebuild_trees(struct timer *timer)
{
	struct sa *sa = container_of(timer, struct sa, multicast.timer);
	uint32_t searches = sa->sm->routes->searches;
	struct group *group;
	size_t work = 0;

	list_for_each_safe(group, &sa->multicast.stale, stale) {
		if (work + sa_route_work(sa, searches) >= SLICE_WORK) {
			rebuild_later(group, 0);
			return;
		}
		work += 16 * (group->tree.count + group->members_by_guid.count);
		if (rebuild_tree(group)) {
			rebuild_later(group, RETRY_DELAY);
			return;
		}
	}
}

void groups_reroute(struct sa *sa)
{
	for (uint32_t slot = 0; slot < sa->multicast.groups.capacity; slot++) {
		struct group *group = group_at(sa, slot);

		if (group && group->permanent)
			member_record_set_packet_life(group->record, sa_subnet_timeout(sa));
		if (group && !list_empty(&group->members))
			rebuild_later(group, 0);
	}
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
	timer_stop(sa_timers(sa), &sa->multicast.timer);
}
