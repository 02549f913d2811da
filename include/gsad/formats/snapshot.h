/* All of a record, in a file that fabric_load() reads back. */
#pragma once

#include <stdio.h>

#include "gsad/fabric/fabric.h"

/* The caller checks @out for errors. */
void snapshot_write(FILE *out, const struct fabric *fabric);

/* Replaces the file as a whole or not at all. It is gzipped if @path ends in .gz. */
int snapshot_save(const struct fabric *fabric, const char *path, struct error *error);

/* For counters that are kept outside the record. It gives NULL for a port that has none. */
struct counter_source {
	const struct counts *(*counts_of)(const struct counter_source *source,
					  const struct fabric_port *port);
};

int snapshot_save_with(const struct fabric *fabric, const struct counter_source *source,
		       const char *path, struct error *error);
