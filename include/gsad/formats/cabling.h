/* Cabling plans as CSV: our own, UFM's NDT files, and spreadsheets. */
#pragma once

#include "gsad/fabric/cabling.h"

#define CABLING_MAX_FILE_MIB 128

/* Adds the file's cables, which point to @path. Call cabling_free() in any case. */
int cabling_read(struct cabling *cabling, const char *path, struct error *error);
