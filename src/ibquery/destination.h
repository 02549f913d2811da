/*
 * DEST and PORT. Each resolver reads DEST as -D, -G and -N say, and opens the local port once the
 * text has proved usable. GUIDs and descriptions are looked up in the SA or, if there is none, by
 * walking the fabric.
 */
#pragma once

#include "smp.h"

#define NO_PORT (-1)

/* The command's arguments, which are DEST [PORT] or DEST:PORT. *@port may become NO_PORT. */
int resolve_port(struct query *query, struct destination *to, int *port);

/* @port chooses among the ports of an adapter that DEST names as a whole. */
int resolve_destination(struct query *query, const char *text, int port, struct destination *to);

/* Fills in to->lid by following the route, if it is not there yet. */
int resolve_lid(struct query *query, struct destination *to);

/* The SA's path from the local port to DEST. @service_id may be 0. */
int resolve_path(struct query *query, const char *text, uint64_t service_id,
		 uint8_t path[static PATH_RECORD_SIZE]);
