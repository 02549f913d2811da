/* All of a record, in a file that fabric_load() reads back. */
#pragma once

#include <stdio.h>

#include "gsad/fabric/fabric.h"

/* The caller checks @out for errors. */
void snapshot_write(FILE *out, const struct fabric *fabric);

/* Replaces the file as a whole or not at all. It is gzipped if @path ends in .gz. */
int snapshot_save(const struct fabric *fabric, const char *path, struct error *error);
