/* A file in memory, for code that takes a path. */
#pragma once

#include <stddef.h>

/* Returns the path of the one scratch file, which now holds @data. */
const char *scratch_file(const void *data, size_t size);
const char *scratch_text(const char *text);
