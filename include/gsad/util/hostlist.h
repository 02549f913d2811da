/* Slurm's host lists: "gpu[01-16,20],rack[1-2]n[1-4],login1". */
#pragma once

#include <stdio.h>

#include "gsad/util/error.h"

#define HOSTLIST_MAX_NAMES 65536
#define HOSTLIST_MAX_NAME 255

/*
 * Calls @take with each name in turn. Commas and white space divide them. Returns 0, -EINVAL for a
 * malformed list, -E2BIG past a limit, or the first result of @take that is not 0. A list that is
 * refused gives no name at all.
 */
int hostlist_expand(const char *list, int (*take)(void *context, const char *name), void *context,
		    struct error *error);

/* Sorts @names, and prints each once, with the numbers that end them joined into ranges. */
void hostlist_print(FILE *out, const char **names, size_t count);
