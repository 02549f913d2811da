/* The log. Each message becomes one escaped line, so it may quote text from the fabric. */
#pragma once

#include <syslog.h>

#include "gsad/util/macros.h"

/* Messages less urgent than @priority are left out. The default is LOG_INFO. */
void log_set_priority(int priority);

void log_message(int priority, const char *format, ...) PRINTF(2, 3);

#define log_error(...) log_message(LOG_ERR, __VA_ARGS__)
#define log_warning(...) log_message(LOG_WARNING, __VA_ARGS__)
#define log_notice(...) log_message(LOG_NOTICE, __VA_ARGS__)
#define log_info(...) log_message(LOG_INFO, __VA_ARGS__)
#define log_debug(...) log_message(LOG_DEBUG, __VA_ARGS__)
