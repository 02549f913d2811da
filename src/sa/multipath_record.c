/* Paths between two lists of ports. Only GetMulti asks for it, and PathRecords come back. */
#include "path.h"
#include "route.h"

#define MAX_GIDS ((SA_DATA_SIZE - MULTIPATH_GIDS_OFFSET) / GID_SIZE)
#define MAX_PATHS 127

/* From RawTraffic to PacketLifeTime, the two records have the same fields in the same order. */
#define SHARED_COMPONENTS (SA_COMPONENT(multipath_record, service_id_top) - 1)
#define SHARED_SIZE 13
#define SHARED_OFFSET 44

static struct path_search as_path_search(struct inquiry *inquiry,
					 uint8_t wanted[static PATH_RECORD_SIZE])
{
	uint64_t mask = (inquiry->mask & SHARED_COMPONENTS) << path_record_index_raw_traffic;

	if (inquiry_has(inquiry, multipath_record, service_id_top))
		mask |= SA_COMPONENT(path_record, service_id);
	if (inquiry_has(inquiry, multipath_record, service_id_bottom))
		mask |= SA_COMPONENT(path_record, service_id_rest);
	memset(wanted, 0, PATH_RECORD_SIZE);
	memcpy(wanted + SHARED_OFFSET, inquiry->wanted, SHARED_SIZE);
	return (struct path_search){ .inquiry = inquiry, .wanted = wanted, .mask = mask };
}

static struct node_port *listed_port(const struct inquiry *inquiry, uint64_t index)
{
	return path_end_by_gid(inquiry->sa,
			       inquiry->wanted + MULTIPATH_GIDS_OFFSET + index * GID_SIZE);
}

static enum mad_status begin(struct inquiry *inquiry)
{
	unsigned int sources = multipath_record_sgid_count(inquiry->wanted);
	unsigned int destinations = multipath_record_dgid_count(inquiry->wanted);
	uint8_t wanted[PATH_RECORD_SIZE];
	enum mad_status status = path_check(wanted, as_path_search(inquiry, wanted).mask);

	if (!sa_is_segmented(inquiry->request->data))
		return SA_INVALID;
	if (!inquiry_has(inquiry, multipath_record, sgid_count) ||
	    !inquiry_has(inquiry, multipath_record, dgid_count))
		return SA_INSUFFICIENT;
	if (status)
		return status;
	if (sources + destinations > MAX_GIDS)
		return SA_NO_RESOURCES;
	for (unsigned int i = 0; i < sources + destinations; i++)
		if (!listed_port(inquiry, i))
			return SA_INVALID_GID;
	inquiry->end = (uint64_t)sources * destinations;
	return inquiry->end ? MAD_OK : SA_INVALID;
}

/* Two paths between two pairs: a primary and an alternate path, which should share no port. */
static bool is_for_migration(const uint8_t *wanted)
{
	return multipath_record_sgid_count(wanted) == 2 &&
	       multipath_record_dgid_count(wanted) == 2 && multipath_record_path_count(wanted) == 2;
}

static unsigned int distance(const struct inquiry *inquiry, unsigned int from, unsigned int to)
{
	struct node_port *source = listed_port(inquiry, from);
	struct node_port *destination = listed_port(inquiry, 2 + to);
	struct lid_route route;

	if (!source || !destination ||
	    !lid_route_trace(&route, source, destination, port_lid(destination)))
		return ROUTE_MAX_LINKS + 1;
	return route.links;
}

/* Of the two ways to pair them up, the one with the shortest path wins. */
static bool is_crossed(const struct inquiry *inquiry)
{
	return MIN(distance(inquiry, 0, 1), distance(inquiry, 1, 0)) <
	       MIN(distance(inquiry, 0, 0), distance(inquiry, 1, 1));
}

static void visit(struct inquiry *inquiry, uint64_t position)
{
	uint64_t from = position / multipath_record_dgid_count(inquiry->wanted);
	uint64_t to = position % multipath_record_dgid_count(inquiry->wanted);
	uint8_t wanted[PATH_RECORD_SIZE];
	struct path_search search = as_path_search(inquiry, wanted);
	uint32_t limit = inquiry_has(inquiry, multipath_record, path_count)
				 ? multipath_record_path_count(inquiry->wanted)
				 : MAX_PATHS;

	limit -= inquiry->count;
	if (is_for_migration(inquiry->wanted))
		limit = (from != to) == is_crossed(inquiry);
	search.source = listed_port(inquiry, from);
	search.destination =
		listed_port(inquiry, multipath_record_sgid_count(inquiry->wanted) + to);
	if (search.source && search.destination)
		paths_add(&search, limit);
}

const struct record_handler sa_multipath_record = {
	.attribute = UMAD_SA_ATTR_MULTI_PATH_REC,
	.begin = begin,
	.visit = visit,
};
