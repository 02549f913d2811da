/* Where a command gets its record of the fabric. */
#pragma once

#include "gsad/discover/discover.h"
#include "query.h"

/*
 * Reads the file or shape @from. If that is NULL it discovers @parts of the live fabric, with
 * progress on a terminal; the command may list option_window. Call fabric_free() in any case.
 */
int query_fabric(struct query *query, const char *from, uint16_t parts, struct fabric *fabric);

/* Reads @parts of one node of a live fabric, and its links again. Nodes may move. */
int query_reread(struct query *query, struct fabric *fabric, const struct fabric_node *node,
		 uint16_t parts);

/* Fails unless what --from gave has forwarding tables. */
int query_require_routes(struct query *query, const struct fabric *fabric);

/* Warns of each gap, and of a local port that is down. */
void query_warn_of_gaps(const struct query *query, const struct fabric *fabric);
