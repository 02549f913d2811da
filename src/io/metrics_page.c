#include "gsad/io/metrics_page.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

void metrics_family(struct metrics_page *page, const char *name, const char *help)
{
	const char *last_word = strrchr(name, '_');

	page->family = name;
	fprintf(page->out, "# HELP gsad_%s %s\n# TYPE gsad_%s %s\n", name, help, name,
		last_word && !strcmp(last_word, "_total") ? "counter" : "gauge");
}

char *metrics_put_value(char out[static METRICS_VALUE_SIZE], const char *text)
{
	char escaped[ESCAPED_SIZE(METRICS_MAX_LABEL)];

	*out++ = '"';
	for (const char *c = escape_text(escaped, sizeof(escaped), text, METRICS_MAX_LABEL); *c;
	     c++) {
		if (*c == '"' || *c == '\\')
			*out++ = '\\';
		*out++ = *c;
	}
	return stpcpy(out, "\"");
}

void metrics_sample(const struct metrics_page *page, uint64_t value, ...)
{
	bool labelled = false;
	va_list labels;

	fprintf(page->out, "gsad_%s", page->family);
	va_start(labels, value);
	for (const char *name; (name = va_arg(labels, const char *)); labelled = true) {
		char quoted[METRICS_VALUE_SIZE];

		metrics_put_value(quoted, va_arg(labels, const char *));
		fprintf(page->out, "%c%s=%s", labelled ? ',' : '{', name, quoted);
	}
	va_end(labels);
	fprintf(page->out, "%s %" PRIu64 "\n", labelled ? "}" : "", value);
}

void metrics_single(struct metrics_page *page, const char *name, const char *help, uint64_t value)
{
	metrics_family(page, name, help);
	metrics_sample(page, value, NULL);
}
