/*
 * Adapters whose descriptions begin with one host's name, as "gpu7 mlx5_0" and "gpu7 mlx5_1" do,
 * are one host. A factory description has no host's name. Nothing is stored for a host.
 */
#pragma once

#include <infiniband/umad.h>

#include "gsad/node/node_set.h"

#define HOST_MAX_ADAPTERS 128
#define DEVICE_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

/* What a name stands for: the adapters of a host, or else one node of any type. */
struct host {
	bool whole; /* the name was a host's */
	size_t count;
	struct node *adapters[HOST_MAX_ADAPTERS]; /* by description, with mlx5_2 before mlx5_10 */
};

/* Takes all that node_set_find_node() does, and the name of a host. */
int host_find(const struct node_set *nodes, const char *name, struct host *host,
	      struct error *error);

/* Whether both are adapters of one host. */
bool host_has_both(const struct node *a, const struct node *b);

/*
 * Copies the name that adapter @index has in its host, such as "mlx5_1". Returns false unless the
 * descriptions give each of the host's adapters a name of its own.
 */
bool host_device_name(const struct host *host, size_t index, char name[static UMAD_CA_NAME_LEN]);
