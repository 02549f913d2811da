#define SD_JOURNAL_SUPPRESS_LOCATION
#include "gsad/io/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

#include "gsad/io/clock.h"
#include "gsad/util/escape.h"

#define MESSAGE_SIZE 2048

static int least_priority = LOG_INFO;

void log_set_priority(int priority)
{
	least_priority = priority;
}

bool log_limit_allows(struct log_limit *limit, uint64_t now)
{
	uint64_t full_at = (limit->full_at > now ? limit->full_at : now) + LOG_REFILL;

	if (full_at > now + LOG_BURST * LOG_REFILL)
		return false;
	limit->full_at = full_at;
	return true;
}

/* The variable alone proves nothing: it is inherited across a redirection. */
static bool stderr_is_journal(void)
{
	const char *stream = getenv("JOURNAL_STREAM");
	struct stat status;
	char own[48];

	if (!stream || fstat(STDERR_FILENO, &status))
		return false;
	snprintf(own, sizeof(own), "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	return !strcmp(stream, own);
}

static void write_line(int priority, const char *note, const char *message)
{
	char escaped[ESCAPED_SIZE(MESSAGE_SIZE)];

	escape_text(escaped, sizeof(escaped), message, MESSAGE_SIZE);
	if (stderr_is_journal())
		fprintf(stderr, "<%d>%s%s\n", priority, escaped, note);
	else
		fprintf(stderr, "%s: %s%s%s\n", program_invocation_short_name,
			priority == LOG_WARNING ? "warning: " : "", escaped, note);
}

/* Decides whether a message is written, and sets @note to what it must say of the others. */
static bool admit(struct log_limit *limit, char *note, size_t size)
{
	uint64_t now = monotonic_clock();
	struct log_limit next;

	if (!log_limit_allows(limit, now)) {
		limit->suppressed++;
		return false;
	}
	next = *limit;
	if (limit->suppressed)
		snprintf(note, size, " (%" PRIu64 " like this were left out)", limit->suppressed);
	else if (!log_limit_allows(&next, now))
		snprintf(note, size, " (too many like this; some will be left out)");
	limit->suppressed = 0;
	return true;
}

void log_limited(struct log_limit *limit, int priority, const char *format, ...)
{
	char message[MESSAGE_SIZE], note[64] = "";
	int saved_errno = errno;
	va_list arguments;

	if (priority > least_priority)
		return;
	if (priority != LOG_DEBUG && !admit(limit, note, sizeof(note)))
		return;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	write_line(priority, note, message);
	errno = saved_errno;
}

static struct iovec vector_of(char *text)
{
	return (struct iovec){ text, strlen(text) };
}

void log_with_fields(int priority, const char *message, char *const *fields, size_t count)
{
	char text[ESCAPED_SIZE(MESSAGE_SIZE)] = "MESSAGE=", level[sizeof("PRIORITY=7")];
	struct iovec entry[2 + LOG_MAX_FIELDS];
	size_t start = strlen(text), used = 0;

	if (priority > least_priority)
		return;
	escape_text(text + start, sizeof(text) - start, message, MESSAGE_SIZE);
	snprintf(level, sizeof(level), "PRIORITY=%d", LOG_PRI(priority));
	entry[used++] = vector_of(text);
	entry[used++] = vector_of(level);
	for (size_t i = 0; i < MIN(count, LOG_MAX_FIELDS); i++)
		entry[used++] = vector_of(fields[i]);
	if (!stderr_is_journal() || sd_journal_sendv(entry, (int)used))
		write_line(priority, "", message);
}
