/* A command is a file that defines a struct query_command, and a row in the list below. */
#pragma once

#include "query.h"

struct query_command {
	struct cli_command cli;
	/* Returns 0, a negative errno as query.h has them, or else an exit status of its own. */
	int (*run)(struct query *query);
};

/* In the order of the help. */
#define IBQUERY_COMMANDS(X)   \
	X(ibquery_check)      \
	X(ibquery_discover)   \
	X(ibquery_snapshot)   \
	X(ibquery_diff)       \
	X(ibquery_trace)      \
	X(ibquery_routes)     \
	X(ibquery_watch)      \
	X(ibquery_nodeinfo)   \
	X(ibquery_nodedesc)   \
	X(ibquery_portinfo)   \
	X(ibquery_switchinfo) \
	X(ibquery_guids)      \
	X(ibquery_pkeys)      \
	X(ibquery_sl2vl)      \
	X(ibquery_vlarb)      \
	X(ibquery_counters)   \
	X(ibquery_path)       \
	X(ibquery_sa)         \
	X(ibquery_mcast)      \
	X(ibquery_ping)       \
	X(ibquery_health)     \
	X(ibquery_connect)

#define DECLARE_COMMAND(name) extern const struct query_command name;
IBQUERY_COMMANDS(DECLARE_COMMAND)
#undef DECLARE_COMMAND

extern const struct cli_program ibquery_program;

static inline const struct query_command *query_command_of(const struct cli_line *line)
{
	return container_of(line->command, const struct query_command, cli);
}
