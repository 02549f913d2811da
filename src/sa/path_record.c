#include <byteswap.h>
#include <stdlib.h>

#include "group.h"
#include "gsad/node/tables.h"
#include "partition.h"
#include "path.h"
#include "selector.h"

#define SOURCE (SA_COMPONENT(path_record, sgid) | SA_COMPONENT(path_record, slid))
#define DESTINATION (SA_COMPONENT(path_record, dgid) | SA_COMPONENT(path_record, dlid))

/* A multicast path must agree with its group in these. */
#define GROUP_COMPONENTS                                                         \
	(SA_COMPONENT(path_record, dlid) | SA_COMPONENT(path_record, pkey) |     \
	 SA_COMPONENT(path_record, sl) | SA_COMPONENT(path_record, flow_label) | \
	 SA_COMPONENT(path_record, hop_limit) | SA_COMPONENT(path_record, traffic_class))

/* The port that @gid and @lid name; either may be left out. NULL unless both are known. */
static struct node_port *find_end(struct search *search, const uint8_t *gid, bool has_lid,
				  uint16_t lid)
{
	struct node_port *by_gid = gid ? path_end_by_gid(search->sa, gid) : NULL;
	struct node_port *by_lid = has_lid ? sm_port_by_lid(search->sa->sm, lid) : NULL;

	if (by_gid && by_lid && by_gid != by_lid)
		search->status = SA_INVALID;
	if (gid && !by_gid)
		return NULL;
	return has_lid ? by_lid : by_gid;
}

static struct node_port *find_source(struct search *search)
{
	const uint8_t *wanted = search->wanted;

	return find_end(search,
			search_has(search, path_record, sgid) ? path_record_sgid(wanted) : NULL,
			search_has(search, path_record, slid), path_record_slid(wanted));
}

static struct node_port *find_destination(struct search *search)
{
	const uint8_t *wanted = search->wanted;

	return find_end(search,
			search_has(search, path_record, dgid) ? path_record_dgid(wanted) : NULL,
			search_has(search, path_record, dlid), path_record_dlid(wanted));
}

/* OpenSM's order, so that a Get with an open end is given the same path. */
static int compare_ends(const void *a, const void *b)
{
	uint64_t first = bswap_64((*(struct node_port *const *)a)->guid);
	uint64_t second = bswap_64((*(struct node_port *const *)b)->guid);

	return (first > second) - (first < second);
}

static int list_ends(struct sa *sa)
{
	size_t count = 0;

	if (sa->ends.ports)
		return 0;
	node_set_for_each(node, sa->nodes)
		count += node_is_switch(node) ? 1 : node->port_count;
	sa->ends.ports = calloc(count + 1, sizeof(*sa->ends.ports));
	if (!sa->ends.ports)
		return -ENOMEM;
	node_set_for_each(node, sa->nodes)
		node_for_each_end_port(port, node)
			sa->ends.ports[sa->ends.count++] = port;
	qsort(sa->ends.ports, count, sizeof(*sa->ends.ports), compare_ends);
	return 0;
}

static uint32_t path_limit(const struct search *search)
{
	if (search->method == UMAD_METHOD_GET)
		return 1;
	return search_has(search, path_record, path_count) ? path_record_path_count(search->wanted)
							   : UINT32_MAX;
}

static bool is_member(struct search *search, const struct group *group)
{
	const struct node_port *source;

	if (!(search->mask & SOURCE))
		return true;
	source = find_source(search);
	return source && group_find_member(group, source->guid);
}

static void add_multicast_path(struct search *search)
{
	const struct group *group = group_find(search->sa, path_record_dgid(search->wanted));
	uint8_t record[PATH_RECORD_SIZE];
	const uint8_t *from;

	if (!group || !path_limit(search) || !is_member(search, group) ||
	    !port_in_partition(search->requester, member_record_pkey(group->record)))
		return;
	from = group->record;
	memcpy(record, search->wanted, sizeof(record));
	path_record_set_dlid(record, member_record_mlid(from));
	path_record_set_raw_traffic(record, false);
	path_record_set_flow_label(record, member_record_flow_label(from));
	path_record_set_hop_limit(record, member_record_hop_limit(from));
	path_record_set_traffic_class(record, member_record_traffic_class(from));
	path_record_set_reversible(record, false);
	path_record_set_path_count(record, 1);
	path_record_set_pkey(record, member_record_pkey(from));
	path_record_set_qos_class(record, 0);
	path_record_set_sl(record, member_record_sl(from));
	set_exactly(path_record, mtu, record, member_record_mtu(from));
	set_exactly(path_record, rate, record, member_record_rate(from));
	set_exactly(path_record, packet_life, record, member_record_packet_life(from));
	if (!search_matches(search, record))
		return;
	if (mgid_scope(member_record_mgid(from)) != UMAD_SA_MCM_ADDR_SCOPE_LINK_LOCAL)
		path_record_set_hop_limit(record, HOP_LIMIT_MAX);
	search_add(search, record);
}

/* False if no path that was asked for can begin or end at @port, whatever the other end is. */
static bool may_be_an_end(const struct search *search, const struct node_port *port)
{
	const uint8_t *wanted = search->wanted;

	if (!port->in_service || !search_sees(search, port))
		return false;
	return !search_has(search, path_record, pkey) ||
	       (search_has(search, path_record, raw_traffic) && path_record_raw_traffic(wanted)) ||
	       port_find_partition(port, path_record_pkey(wanted)) >= 0;
}

/* Whether all paths between such ports would be more than a table holds. */
static bool has_too_many_paths(struct search *search)
{
	const struct sa *sa = search->sa;
	uint64_t ports = 0, lids = 0;

	for (uint32_t i = 0; i < sa->ends.count; i++) {
		if (may_be_an_end(search, sa->ends.ports[i])) {
			ports++;
			lids += port_lid_count(sa->ends.ports[i]);
		}
	}
	return MIN(lids * lids, ports * ports * MAX(path_limit(search), 1)) >
	       search_capacity(search);
}

/* A position stands for a pair of ports: an open end counts through all of them. */
static enum mad_status begin(struct search *search)
{
	enum mad_status status = path_check(search->wanted, search->mask);
	unsigned int open_ends = !(search->mask & SOURCE) + !(search->mask & DESTINATION);

	if (status)
		return status;
	if (search_has(search, path_record, dgid) &&
	    gid_is_multicast(path_record_dgid(search->wanted))) {
		add_multicast_path(search);
		return MAD_OK;
	}
	if (open_ends && list_ends(search->sa))
		return SA_NO_RESOURCES;
	if (open_ends == 2 && has_too_many_paths(search)) {
		if (search->method != UMAD_METHOD_GET)
			return SA_NO_RESOURCES;
		/* Any one path will do, and if none of the first fits, hardly any will. */
		search->patience = 10 * SLICE_WORK;
	}
	for (search->end = 1; open_ends; open_ends--)
		search->end *= search->sa->ends.count;
	return MAD_OK;
}

/* Takes one digit off @position. */
static struct node_port *open_end(const struct sa *sa, uint64_t *position)
{
	struct node_port *port = sa->ends.ports[*position % sa->ends.count];

	*position /= sa->ends.count;
	return port->in_service ? port : NULL;
}

/* Of all pairs, passes over a whole destination, so that a small partition's paths come soon. */
static bool skips_destination(struct search *search, uint64_t position)
{
	uint32_t count = search->sa->ends.count;

	if (position % count || may_be_an_end(search, search->sa->ends.ports[position / count]))
		return false;
	search->next = position + count;
	return true;
}

static void visit(struct search *search, uint64_t position)
{
	struct path_search paths = { .search = search,
				     .wanted = search->wanted,
				     .mask = search->mask };

	if (!(search->mask & (SOURCE | DESTINATION)) && skips_destination(search, position))
		return;
	paths.source =
		search->mask & SOURCE ? find_source(search) : open_end(search->sa, &position);
	paths.destination = search->mask & DESTINATION ? find_destination(search)
						       : open_end(search->sa, &position);
	if (paths.source && paths.destination)
		paths_add(&paths, path_limit(search));
	if (search->method == UMAD_METHOD_GET && search->count)
		search->end = 0;
}

const struct record_handler sa_path_record = {
	.attribute = UMAD_SA_ATTR_PATH_REC,
	.matched = GROUP_COMPONENTS,
	.begin = begin,
	.visit = visit,
};
