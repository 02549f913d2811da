/* One directory for a target's files, which goes when the process ends. */
#pragma once

#include <limits.h>
#include <stddef.h>

/* Of @name in it, or of itself for "". Returns @path. */
char *directory_path(const char *name, char path[static PATH_MAX]);

/* Makes the directories on the way too. */
void directory_save(const char *name, const void *data, size_t size);

void directory_empty(void);
