/* The parts of a record that only the SA knows: multicast members, and the SLs of routes. */
#pragma once

#include "gsad/discover/discover.h"

struct sa_parts;

/*
 * Asks for those that @request wants, for the finished @fabric, and then calls its done(). What
 * the SA does not tell stays unknown. Returns NULL if there is no memory.
 */
struct sa_parts *sa_parts_start(struct fabric *fabric, const struct discovery_request *request,
				uint64_t *requests);

/* Cancels it if it still runs, and frees it. It may be NULL. */
void sa_parts_stop(struct sa_parts *parts);
