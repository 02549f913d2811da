/* The hosts of a job, named as Slurm names them. A host may have several adapters. */
#pragma once

#include "gsad/fabric/fabric.h"

struct host_set {
	char **names; /* sorted */
	size_t count;
};

/* From a host list. Returns as hostlist_expand(), or -ENOMEM. Call host_set_free() in any case. */
int host_set_parse(struct host_set *set, const char *list, struct error *error);
void host_set_free(struct host_set *set);

/*
 * By the first word of the adapter's name or description, in any case, with its domain or without.
 */
bool host_set_has(const struct host_set *set, const struct fabric_node *node);

/* Fails with -ENOENT for hosts that are in neither record. @baseline may be NULL. */
int host_set_require(const struct host_set *set, const struct fabric *fabric,
		     const struct fabric *baseline, struct error *error);
