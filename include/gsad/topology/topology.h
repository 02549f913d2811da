/* A description of a subnet, read from a file or made from a shape. Plain data, and checked. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "gsad/util/error.h"
#include "gsad/wire/rate.h"
#include "gsad/wire/smp.h"

#define TOPOLOGY_MAX_FILE_MIB 128  /* unpacked, with the files that it includes */
#define TOPOLOGY_MAX_LINES 8388608 /* likewise */
#define TOPOLOGY_MAX_NODES 65536
#define TOPOLOGY_MAX_PORTS 1048576 /* of all nodes in a file */

/*
 * Every end port has a GUID, cabled or not. LIDs are 0 where none was assigned; those that are
 * given are aligned to their LMC and do not overlap. The ports that have no LID and are cabled,
 * or are a switch's port 0, fit in the unicast range beside them.
 */
struct topology_port {
	uint64_t guid;	       /* of an end port */
	struct link_rate rate; /* the same on both ends; zeroed without a cable */
	uint32_t peer;	       /* an index in nodes */
	uint8_t peer_port;     /* 0 without a cable */
	uint8_t lmc;
	uint16_t lid; /* of an end port */
};

struct topology_node {
	enum node_type type;
	uint8_t port_count;
	bool enhanced_port0;
	uint16_t device_id;
	uint32_t vendor_id;
	uint64_t guid; /* unique, and not 0 */
	uint64_t system_guid;
	char description[NODE_DESCRIPTION_SIZE + 1];
	char *identifier;	     /* the file's name for the node, or NULL */
	struct topology_port *ports; /* port_count + 1; only switches use the first */
};

struct topology {
	struct topology_node *nodes;
	uint32_t node_count;
	uint32_t origin;     /* the node that the dump was taken from, or else the first adapter */
	uint8_t origin_port; /* an end port of that node: a cabled one, if it has any */
};

/* Gets each warning as one line, "file:line: cause". */
struct topology_warner {
	void (*warn)(void *context, const char *text);
	void *context;
};

/* @source is a shape, a file, or "-" for standard input. On failure nothing is left to free. */
int topology_load(struct topology *topology, const char *source,
		  const struct topology_warner *warner, struct error *error);

void topology_free(struct topology *topology);
