/*
 * inih, as upstream builds it, cuts lines at 200 bytes, ends a heading at its first ], takes an
 * indented line for a continuation, and reads on after an error. So it is fed with care.
 */
#include "syntax.h"

#include <ctype.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "gsad/io/pasted.h"
#include "options.h"

#define BLANKS " \t"

struct feed {
	struct textfile *file;
	struct ini_listener *listener;
	struct error *error;
	int status;
	const char *rest; /* what inih had no room for; NULL once it has understood its line */
};

static char *trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isblank((unsigned char)end[-1]))
		*--end = '\0';
	return text + strspn(text, BLANKS);
}

char *ini_unquote(char *text)
{
	size_t length = strlen(text = trim(text));

	if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return trim(text + 1);
}

static bool begins_with_key(const char *text)
{
	size_t length = strcspn(text, BLANKS ":=");

	for (size_t i = 0; i < config_option_count; i++)
		if (!strncasecmp(text, config_options[i].key, length) &&
		    !config_options[i].key[length])
			return true;
	return false;
}

static bool may_be_a_command(const char *text)
{
	text += strspn(text, BLANKS);
	return *text != '[' && !strchr(text, '=') && text[strcspn(text, BLANKS ":")] != ':' &&
	       !begins_with_key(text);
}

/* What a copy from a terminal brings along: "me@host:~$ cat gsa.conf", "PS C:\> type gsa.conf". */
static bool is_prompt(const char *line)
{
	size_t length = strcspn(line, "$#%>=;");
	const char *mark = line + length;

	if (!*mark || strchr("=;", *mark) || (mark[1] && mark[1] != ' ') || begins_with_key(line) ||
	    !may_be_a_command(mark + 1))
		return false;
	return *line == '$' || strcspn(line, "@~\\") < length || memmem(line, length, ":/", 2) ||
	       !strncmp(line, "PS ", 3) || !strncmp(line, "bash-", 5) || !strncmp(line, "sh-", 3);
}

/* A port's pattern may have brackets of its own. */
static int take_heading(struct feed *feed, char *line)
{
	char *last = line + strlen(line) - 1;

	if (*last != ']')
		return error_set(feed->error, EINVAL, "a section's heading must end with ]");
	*last = '\0';
	return feed->listener->heading(feed->listener, trim(line + 1));
}

static void blame(struct feed *feed, int status)
{
	if (status)
		feed->status =
			textfile_blame(textfile_name(feed->file), textfile_line_number(feed->file),
				       status, feed->error);
}

/* Returns NULL at the end, or after an error. */
static char *next_setting(struct feed *feed)
{
	char *line;

	while (!feed->status) {
		int got = textfile_read(feed->file, &line, feed->error);

		if (got <= 0) {
			feed->status = got;
			break;
		}
		line = pasted_tidy(line);
		if (is_prompt(line)) {
			feed->listener->prompt_skipped(feed->listener);
			continue;
		}
		line[strcspn(line, "#;")] = '\0';
		line = trim(line);
		if (*line == '[')
			blame(feed, take_heading(feed, line));
		else if (*line)
			return line;
	}
	return NULL;
}

static char *feed_line(char *buffer, int size, void *context)
{
	struct feed *feed = context;
	const char *line;
	size_t length;

	/* The line is not quoted, since it may hold a key. */
	if (feed->rest)
		blame(feed, error_set(feed->error, EINVAL,
				      "expected \"Key = value\", a [section] or a # comment"));
	line = next_setting(feed);
	if (!line)
		return NULL;
	length = strnlen(line, size - sizeof("\r\n"));
	while (isblank((unsigned char)line[length - 1]))
		length--;
	snprintf(buffer, size, "%.*s", (int)length, line);
	feed->rest = line + length;
	return buffer;
}

static int take_setting(void *context, const char *section UNUSED, const char *key,
			const char *value)
{
	struct feed *feed = context;
	char *whole;

	if (asprintf(&whole, "%s%s", value, feed->rest) < 0) {
		feed->status = error_no_memory(feed->error);
	} else {
		blame(feed, feed->listener->setting(feed->listener, key, ini_unquote(whole)));
		free(whole);
	}
	feed->rest = NULL;
	return !feed->status;
}

int ini_read(struct textfile *file, struct ini_listener *listener, struct error *error)
{
	struct feed feed = { .file = file, .listener = listener, .error = error };

	if (ini_parse_stream(feed_line, &feed, take_setting, &feed) < 0)
		return error_no_memory(error);
	return feed.status;
}
