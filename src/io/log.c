#include "gsad/io/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "gsad/util/escape.h"

#define MESSAGE_SIZE 2048

static int least_priority = LOG_INFO;

void log_set_priority(int priority)
{
	least_priority = priority;
}

void log_message(int priority, const char *format, ...)
{
	char message[MESSAGE_SIZE], escaped[ESCAPED_SIZE(MESSAGE_SIZE)];
	va_list arguments;

	if (priority > least_priority)
		return;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	fprintf(stderr, "%s: %s%s\n", program_invocation_short_name,
		priority == LOG_WARNING ? "warning: " : "",
		escape_text(escaped, sizeof(escaped), message, sizeof(message)));
}
