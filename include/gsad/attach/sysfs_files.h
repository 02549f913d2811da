/* What the kernel would show of a soft node in the InfiniBand classes under /sys/class. */
#pragma once

#include <infiniband/umad.h>

#include "gsad/io/json.h"
#include "gsad/node/node.h"

struct sysfs_adapter {
	char name[UMAD_CA_NAME_LEN];
	struct node *node;
	unsigned int index;	 /* among a program's adapters */
	unsigned int first_umad; /* the number of its first port's umad and issm devices */
};

/* Both objects map a path to the file's line. */
struct sysfs_files {
	json_t *known;
	json_t *changed;
	bool incomplete; /* out of memory */
};

enum sysfs_extent {
	SYSFS_PORTS, /* states and counters */
	SYSFS_ALL,   /* also the node and its tables, which change only with an event */
};

/* How many umad devices it has: one for each port that libibumad has room for. */
static inline unsigned int sysfs_umad_count(const struct node *node)
{
	return node_is_switch(node) ? 1 : MIN(node->port_count, UMAD_CA_MAX_PORTS - 1);
}

/* As a driver gives it; gsad's own version for a node that has none. Returns @text. */
char *sysfs_firmware_version(const struct node *node, char *text, size_t size);

/* Adds to both objects the files that differ from the known ones. */
void sysfs_files_update(struct sysfs_files *files, const struct sysfs_adapter *adapter,
			enum sysfs_extent extent, uint64_t now);
