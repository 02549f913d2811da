#include "path.h"

#include <infiniband/verbs.h>

#include "partition.h"
#include "route_limits.h"
#include "selector.h"

#define LINK_LOCAL_MASK UINT64_C(0xffc0000000000000)

/* Lower is better. */
enum preference {
	PREFER_OWN_LIDS = 0,
	PREFER_SHARED_LIDS = 2,
};

struct path_limits {
	struct route_limits route;
	uint8_t life;
};

#define has(paths, field) (((paths)->mask & SA_COMPONENT(path_record, field)) != 0)
#define wanted_mtu(wanted, mask) SELECTION(path_record, mtu, &mtu_scale, wanted, mask)
#define wanted_rate(wanted, mask) SELECTION(path_record, rate, &rate_scale, wanted, mask)
#define wanted_life(wanted, mask) SELECTION(path_record, packet_life, &life_scale, wanted, mask)

enum mad_status path_check(const uint8_t *wanted, uint64_t mask)
{
	if (!selection_is_valid(wanted_rate(wanted, mask)) ||
	    !selection_is_valid(wanted_mtu(wanted, mask)))
		return SA_INVALID;
	if (mask & PATH_SERVICE_ID && ~mask & PATH_SERVICE_ID)
		return SA_INSUFFICIENT;
	return MAD_OK;
}

struct node_port *path_end_by_gid(const struct sa *sa, const uint8_t gid[static GID_SIZE])
{
	uint64_t prefix = gid_prefix(gid);

	if (prefix != sa_prefix(sa) && (prefix & LINK_LOCAL_MASK) != DEFAULT_GID_PREFIX)
		return NULL;
	return sa_port_by_guid(sa, gid_guid(gid));
}

/* Whether one direction will do. */
static bool try_direction(const struct path_search *paths, struct node_port *from,
			  const struct node_port *to, uint16_t dlid, struct path_limits *limits)
{
	const struct route_query query = {
		.from = from,
		.to = to,
		.dlid = dlid,
		.sl = has(paths, sl) ? path_record_sl(paths->wanted) : ANY_SL,
	};
	struct route_limits *route = &limits->route;
	struct selection rate;

	if (!route_limits_find(paths->search, &query, route))
		return false;
	limits->life = from == to ? 0 : sa_subnet_timeout(paths->search->sa);
	if (!has(paths, mtu) && !has(paths, rate) && !has(paths, packet_life))
		return true;

	rate = wanted_rate(paths->wanted, paths->mask);
	/* OpenSM does not slow a path down to meet an exact rate, though it lowers the others. */
	if (rate.selector == UMAD_SA_SELECTOR_EXACTLY && rate.value != route->rate)
		return false;
	return selection_apply(rate, &route->rate) &&
	       selection_apply(wanted_mtu(paths->wanted, paths->mask), &route->mtu) &&
	       selection_apply(wanted_life(paths->wanted, paths->mask), &limits->life);
}

/* An end port that is older than a rate's code gets the next code below that it knows. */
static uint8_t rate_known_to(const struct node_port *port, uint8_t rate)
{
	uint32_t capabilities = port_info_capabilities(port->info);
	uint16_t more = capabilities & CAP_CAPABILITIES2 ? port_info_capabilities2(port->info) : 0;

	if (rate == IBV_RATE_28_GBPS && !(more & CAP2_WIDTH_2X))
		return capabilities & CAP_EXTENDED_SPEEDS ? IBV_RATE_25_GBPS : IBV_RATE_20_GBPS;
	if (rate == IBV_RATE_50_GBPS && !(more & (CAP2_WIDTH_2X | CAP2_HDR)))
		return IBV_RATE_40_GBPS;
	return rate;
}

/* Completes @record, which has its GIDs and P_Key, and adds it if there is such a path. */
static void try_lids(const struct path_search *paths, uint8_t *record, uint16_t slid, uint16_t dlid,
		     enum preference preference)
{
	struct node_port *source = paths->source, *destination = paths->destination;
	struct path_limits out, back;
	bool reversible;

	if (!try_direction(paths, source, destination, dlid, &out))
		return;
	reversible = try_direction(paths, destination, source, slid, &back);
	if (!reversible && has(paths, reversible) && path_record_reversible(paths->wanted))
		return;
	out.route.rate = rate_known_to(source, out.route.rate);
	if (reversible)
		out.route.rate = rate_known_to(destination, out.route.rate);

	path_record_set_slid(record, slid);
	path_record_set_dlid(record, dlid);
	path_record_set_reversible(record, reversible);
	path_record_set_sl(record, out.route.sl);
	set_exactly(path_record, mtu, record, out.route.mtu);
	set_exactly(path_record, rate, record, out.route.rate);
	set_exactly(path_record, packet_life, record, out.life);
	path_record_set_preference(record, preference);
	search_add(paths->search, record);
}

static bool choose_pkey(const struct path_search *paths, uint16_t *pkey)
{
	if (has(paths, raw_traffic) && path_record_raw_traffic(paths->wanted)) {
		*pkey = 0;
		return ports_share_partition(paths->source, paths->destination);
	}
	if (has(paths, pkey)) {
		*pkey = path_record_pkey(paths->wanted);
		return ports_share_pkey(paths->source, paths->destination, *pkey);
	}
	*pkey = ports_common_pkey(paths->source, paths->destination);
	return *pkey;
}

/* What all paths between the two ports have in common. False if there can be none. */
static bool start_record(const struct path_search *paths, uint8_t *record)
{
	uint8_t gid[GID_SIZE];
	uint16_t pkey;

	if (!search_sees(paths->search, paths->source) ||
	    !search_sees(paths->search, paths->destination) || !choose_pkey(paths, &pkey))
		return false;
	path_record_set_pkey(record, pkey);
	port_gid(paths->source, gid);
	path_record_set_sgid(record, has(paths, sgid) ? path_record_sgid(paths->wanted) : gid);
	port_gid(paths->destination, gid);
	path_record_set_dgid(record, gid);
	return true;
}

void paths_add(const struct path_search *paths, uint32_t limit)
{
	const uint8_t *wanted = paths->wanted;
	uint16_t slid = has(paths, slid) ? path_record_slid(wanted) : port_lid(paths->source);
	uint16_t dlid = has(paths, dlid) ? path_record_dlid(wanted) : port_lid(paths->destination);
	uint16_t slids = has(paths, slid) ? 1 : port_lid_count(paths->source);
	uint16_t dlids = has(paths, dlid) ? 1 : port_lid_count(paths->destination);
	const uint32_t *count = &paths->search->count, before = *count;
	uint8_t record[PATH_RECORD_SIZE] = { 0 };

	if (!start_record(paths, record))
		return;
	for (uint16_t i = 0; i < MIN(slids, dlids) && *count - before < limit; i++)
		try_lids(paths, record, slid + i, dlid + i, PREFER_OWN_LIDS);
	for (uint16_t s = 0; s < slids; s++)
		for (uint16_t d = 0; d < dlids && *count - before < limit; d++)
			if (s != d)
				try_lids(paths, record, slid + s, dlid + d, PREFER_SHARED_LIDS);
}
