/* The links that carry most, and those that wait most. Each direction of a link stands alone. */
#pragma once

#include "gsad/watch/watch.h"

#define TOP_MAX_LINKS 200

/* "time", and up to @count links in "busiest" and "congested". @now is in ns since 1970. */
json_t *watch_top(const struct watch *watch, size_t count, uint64_t now);
