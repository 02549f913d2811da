/*
 * Which node of one record is which of an older one: by GUID, and a replaced part by its place and
 * its name. LIDs identify nothing, since a manager may change them all.
 */
#pragma once

#include "gsad/fabric/fabric.h"

/* A zeroed one matches nothing. */
struct match {
	const struct fabric *before, *after;
	const struct fabric_node **was;	   /* by index in `after`; NULL for a new node */
	const struct fabric_node **became; /* by index in `before`; NULL for one that is gone */
	uint32_t count;
};

/* @before is indexed. Returns 0 or -ENOMEM. Call match_free() in any case. */
int match_fabrics(struct match *match, const struct fabric *before, const struct fabric *after);
void match_free(struct match *match);

/* The same port in the other record, or NULL. @port may be NULL. */
const struct fabric_port *match_port_before(const struct match *match,
					    const struct fabric_port *port);
const struct fabric_port *match_port_after(const struct match *match,
					   const struct fabric_port *port);
