/* A cabling plan: the cables that a fabric should have, by name and port. A zeroed one is empty. */
#pragma once

#include "gsad/fabric/fabric.h"
#include "gsad/fabric/label.h"

#define CABLING_MAX_CABLES FABRIC_MAX_PORTS

/* What is 0 or NULL was not given. */
struct cable_end {
	char *device;  /* a node's name, a host's or a director's; or a GUID */
	char *adapter; /* of a host: "mlx5_0" */
	uint8_t blade; /* of a director, with the chip on it */
	uint8_t chip;
	uint8_t cage; /* the port then counts within it */
	uint8_t port;
};

struct cable {
	struct cable_end ends[2];
	const char *file;
	unsigned int line;
};

struct cabling {
	struct cable *cables; /* as listed, so perhaps once from each end */
	size_t count;
};

void cabling_free(struct cabling *cabling);

/* Orders ends so that two spellings of one are equal. */
int cable_end_compare(const struct cable_end *a, const struct cable_end *b);

/* As node_label() and port_label(). */
struct label cable_end_node(const struct cable_end *end);
struct label cable_end_label(const struct cable_end *end);

/* A record's nodes, by the names that plans give them. */
struct directory {
	const struct fabric *fabric;
	struct directory_entry *entries;
	size_t count;
};

/* @fabric is indexed. Returns 0 or -ENOMEM. Call directory_free() in any case. */
int directory_build(struct directory *directory, const struct fabric *fabric);
void directory_free(struct directory *directory);

/* The port that @end names, or NULL. Among namesakes, @likely decides if it is one; or is NULL. */
const struct fabric_port *directory_find(const struct directory *directory,
					 const struct cable_end *end,
					 const struct fabric_port *likely);

/* Whether the link at @port is between two chips of one chassis, where plans have no cable. */
bool link_is_internal(const struct fabric *fabric, const struct fabric_port *port);
