/* Asks many nodes for their findings at once. */
#pragma once

#include "query.h"

enum node_status {
	STATUS_DEAD,
	STATUS_UNREACHABLE, /* it answers SMPs alone: its gsad hangs, or a partition is between */
	STATUS_NO_GSAD,
	STATUS_ANSWERED,
	NODE_STATUSES,
};

struct called_node {
	uint64_t guid; /* 0 if it is not known, as the description may be "" */
	uint16_t lid;  /* 0 if it cannot be asked; its status then stays as it is */
	char description[2 * NODE_DESCRIPTION_SIZE];
	const char *name; /* from the node name map, or NULL */

	enum node_status status;
	uint64_t host;	  /* once it has answered */
	json_t *findings; /* NULL if there are none; the caller frees them */
};

int roll_call(struct query *query, struct called_node *nodes, size_t count);
