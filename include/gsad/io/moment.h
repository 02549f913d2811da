/* A point in time, as people type it. */
#pragma once

#include <stdint.h>

/*
 * "2h" or "2h ago" before @now; "today" or "yesterday"; "03:00", the last time that it was;
 * "2030-01-31", with or without a time; or "@" and seconds since 1970. A time is local unless it
 * has "Z" or an offset. Times are nanoseconds since 1970. Returns 0 or -EINVAL.
 */
int moment_parse(const char *text, uint64_t now, uint64_t *moment);
