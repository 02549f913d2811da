/*
 * The log, on standard error, with priorities if that is the journal. Each message becomes one
 * escaped line, so it may quote text from the fabric.
 *
 * Each statement that logs has a rate limit of its own, so that one flood hides no other message:
 * LOG_BURST at once, which is enough to report on every port of a large node, and then one every
 * LOG_REFILL. Debug messages have no limit.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <syslog.h>

#include "gsad/util/macros.h"
#include "gsad/util/time.h"

#define LOG_BURST 600
#define LOG_REFILL (5 * SECOND)

struct log_limit {
	uint64_t full_at; /* when the whole burst is allowed again */
	uint64_t suppressed;
};

/* Messages less urgent than @priority are left out. The default is LOG_INFO. */
void log_set_priority(int priority);

/* Whether one more message may pass at the time @now. */
bool log_limit_allows(struct log_limit *limit, uint64_t now);

/* Leaves errno as it is. */
void log_limited(struct log_limit *limit, int priority, const char *format, ...) PRINTF(3, 4);

#define LOG_MAX_FIELDS 64

/*
 * For a caller that limits itself. The journal also gets the @fields, each as "NAME=value", up to
 * the limit. A name may repeat.
 */
void log_with_fields(int priority, const char *message, char *const *fields, size_t count);

#define log_message(priority, ...)                               \
	do {                                                     \
		static struct log_limit log_limit_;              \
		log_limited(&log_limit_, priority, __VA_ARGS__); \
	} while (0)

#define log_error(...) log_message(LOG_ERR, __VA_ARGS__)
#define log_warning(...) log_message(LOG_WARNING, __VA_ARGS__)
#define log_notice(...) log_message(LOG_NOTICE, __VA_ARGS__)
#define log_info(...) log_message(LOG_INFO, __VA_ARGS__)
#define log_debug(...) log_message(LOG_DEBUG, __VA_ARGS__)
