/* A record from a file of any known format, or from a shape. */
#pragma once

#include "gsad/fabric/fabric.h"

/* Gets each warning as one line, "file:line: cause". */
struct warner {
	void (*warn)(void *context, const char *text);
	void *context;
};

/* Logs them. */
extern const struct warner log_warner;

/*
 * @source is a shape, a file, or "-" for standard input. The record has a node and an origin, and
 * each link leads back. @warner may be NULL. On failure nothing is left to free.
 */
int fabric_load(struct fabric *fabric, const char *source, const struct warner *warner,
		struct error *error);
