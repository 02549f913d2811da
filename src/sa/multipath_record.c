/* Paths between two lists of ports. Only GetMulti asks for it, and PathRecords come back. */
#include <limits.h>

#include "lid_route.h"
#include "path.h"

#define MAX_GIDS ((SA_DATA_SIZE - MULTIPATH_GIDS_OFFSET) / GID_SIZE)
#define MAX_PATHS 127

/* From RawTraffic to PacketLifeTime, the two records have the same fields in the same order. */
#define SHARED_COMPONENTS (SA_COMPONENT(multipath_record, service_id_top) - 1)
#define SHARED_SIZE 13
#define SHARED_OFFSET 44

static struct path_search as_path_search(struct search *search,
					 uint8_t wanted[static PATH_RECORD_SIZE])
{
	uint64_t mask = (search->mask & SHARED_COMPONENTS) << path_record_index_raw_traffic;

	if (search_has(search, multipath_record, service_id_top))
		mask |= SA_COMPONENT(path_record, service_id);
	if (search_has(search, multipath_record, service_id_bottom))
		mask |= SA_COMPONENT(path_record, service_id_rest);
	memset(wanted, 0, PATH_RECORD_SIZE);
	memcpy(wanted + SHARED_OFFSET, search->wanted, SHARED_SIZE);
	return (struct path_search){ .search = search, .wanted = wanted, .mask = mask };
}

static struct node_port *listed_port(const struct search *search, uint64_t index)
{
	return path_end_by_gid(search->sa,
			       search->wanted + MULTIPATH_GIDS_OFFSET + index * GID_SIZE);
}

static enum mad_status begin(struct search *search)
{
	unsigned int sources = multipath_record_sgid_count(search->wanted);
	unsigned int destinations = multipath_record_dgid_count(search->wanted);
	uint8_t wanted[PATH_RECORD_SIZE];
	enum mad_status status = path_check(wanted, as_path_search(search, wanted).mask);

	if (!sa_is_segmented(search->request->data))
		return SA_INVALID;
	if (!search_has(search, multipath_record, sgid_count) ||
	    !search_has(search, multipath_record, dgid_count))
		return SA_INSUFFICIENT;
	if (status)
		return status;
	if (sources + destinations > MAX_GIDS)
		return SA_NO_RESOURCES;
	for (unsigned int i = 0; i < sources + destinations; i++)
		if (!listed_port(search, i))
			return SA_INVALID_GID;
	search->end = (uint64_t)sources * destinations;
	return search->end ? MAD_OK : SA_INVALID;
}

/* Two paths between two pairs: a primary and an alternate path, which should share no port. */
static bool is_for_migration(const uint8_t *wanted)
{
	return multipath_record_sgid_count(wanted) == 2 &&
	       multipath_record_dgid_count(wanted) == 2 && multipath_record_path_count(wanted) == 2;
}

static unsigned int distance(const struct search *search, unsigned int from, unsigned int to)
{
	struct node_port *source = listed_port(search, from);
	struct node_port *destination = listed_port(search, 2 + to);
	struct lid_route route;

	if (!source || !destination ||
	    !lid_route_trace(&route, search->sa, source, destination, port_lid(destination)))
		return UINT_MAX;
	return route.links;
}

/* Of the two ways to pair them up, the one with the shortest path wins. */
static bool is_crossed(const struct search *search)
{
	return MIN(distance(search, 0, 1), distance(search, 1, 0)) <
	       MIN(distance(search, 0, 0), distance(search, 1, 1));
}

static void visit(struct search *search, uint64_t position)
{
	uint64_t from = position / multipath_record_dgid_count(search->wanted);
	uint64_t to = position % multipath_record_dgid_count(search->wanted);
	uint8_t wanted[PATH_RECORD_SIZE];
	struct path_search paths = as_path_search(search, wanted);
	uint32_t limit = search_has(search, multipath_record, path_count)
				 ? multipath_record_path_count(search->wanted)
				 : MAX_PATHS;

	limit -= search->count;
	if (is_for_migration(search->wanted))
		limit = (from != to) == is_crossed(search);
	paths.source = listed_port(search, from);
	paths.destination = listed_port(search, multipath_record_sgid_count(search->wanted) + to);
	if (paths.source && paths.destination)
		paths_add(&paths, limit);
}

const struct record_handler sa_multipath_record = {
	.attribute = UMAD_SA_ATTR_MULTI_PATH_REC,
	.begin = begin,
	.visit = visit,
};
