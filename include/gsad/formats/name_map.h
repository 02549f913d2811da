/* infiniband-diags' node name map: on each line, a node's GUID and its name in quotes. */
#pragma once

#include "gsad/formats/load.h"

#define DEFAULT_NAME_MAP "/etc/rdma/ib-node-name-map"

/* A zeroed one is empty. Names are raw bytes: escape them to show them. */
struct name_map {
	struct name_map_entry *entries;
	size_t count;
	struct map by_guid;
};

/*
 * Lines that make no sense are left out with one warning, unless no line does. Without a @path it
 * reads the default file, whose absence is no fault and whose faults are only warnings. On failure
 * nothing is left to free.
 */
int name_map_load(struct name_map *map, const char *path, const struct warner *warner,
		  struct error *error);
void name_map_free(struct name_map *map);

/* NULL if it has none. */
const char *name_map_name(const struct name_map *map, uint64_t node_guid);

/* How many nodes have @name, and the GUID of one. */
size_t name_map_find(const struct name_map *map, const char *name, uint64_t *node_guid);

/* These return 0 or -ENOMEM. A node that is not in the map keeps the name that it has. */
int name_map_rename(const struct name_map *map, uint64_t node_guid, char **name);
int name_map_name_fabric(const struct name_map *map, struct fabric *fabric);
