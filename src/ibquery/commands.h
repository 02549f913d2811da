/* The subcommands. Each is a row in main.c, and returns 0 or an errno as query.h has them. */
#pragma once

#include "query.h"

int command_nodeinfo(struct query *query);
int command_nodedesc(struct query *query);
int command_portinfo(struct query *query);
int command_switchinfo(struct query *query);
int command_guids(struct query *query);
int command_pkeys(struct query *query);
int command_sl2vl(struct query *query);
int command_vlarb(struct query *query);
int command_counters(struct query *query);
int command_path(struct query *query);
int command_sa(struct query *query);
int command_mcast(struct query *query);
int command_ping(struct query *query);
int command_connect(struct query *query);
int command_watch(struct query *query);
int command_discover(struct query *query);
