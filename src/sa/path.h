/* The paths between two ports, for PathRecord and MultiPathRecord. */
#pragma once

#include "server.h"

/* A PathRecord's template, and the ports that it is being tried on. */
struct path_search {
	struct search *search;
	const uint8_t *wanted;
	uint64_t mask;
	struct node_port *source, *destination;
};

/* Checks what does not depend on the ports. */
enum mad_status path_check(const uint8_t *wanted, uint64_t mask);

/* The port in service with this GID, by the subnet's prefix or the link-local one; or NULL. */
struct node_port *path_end_by_gid(const struct sa *sa, const uint8_t gid[static GID_SIZE]);

/* Adds up to @limit paths, those that share no LID first. */
void paths_add(const struct path_search *paths, uint32_t limit);
