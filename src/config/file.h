#pragma once

#include "draft.h"

/*
 * Overlays @draft with one file. One that is for other hosts is checked, and changes nothing.
 * @path must outlast the draft. -ENOENT means that there is no such file.
 */
int config_read_file(struct config_draft *draft, const char *path, struct error *error);
