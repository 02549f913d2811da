/* What the kernel would show of a soft node under /sys/class/infiniband. */
#pragma once

#include <infiniband/umad.h>

#include "gsad/io/json.h"
#include "gsad/node/node.h"

struct sysfs_adapter {
	char name[UMAD_CA_NAME_LEN];
	struct node *node;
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

/* Adds to both objects the files that differ from the known ones. */
void sysfs_files_update(struct sysfs_files *files, const struct sysfs_adapter *adapter,
			enum sysfs_extent extent, uint64_t now);
