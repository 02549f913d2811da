#include "gsad/io/metrics_page.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#include "gsad/util/escape.h"

#define MAX_LABEL 255

void metrics_family(struct metrics_page *page, const char *name, const char *help)
{
	const char *last_word = strrchr(name, '_');

	page->family = name;
	fprintf(page->out, "# HELP gsad_%s %s\n# TYPE gsad_%s %s\n", name, help, name,
		last_word && !strcmp(last_word, "_total") ? "counter" : "gauge");
}

static void write_label(FILE *out, const char *name, const char *value)
{
	char escaped[ESCAPED_SIZE(MAX_LABEL)];

	fprintf(out, "%s=\"", name);
	for (const char *c = escape_text(escaped, sizeof(escaped), value, MAX_LABEL); *c; c++) {
		if (*c == '"' || *c == '\\')
			fputc('\\', out);
		fputc(*c, out);
	}
	fputc('"', out);
}

void metrics_sample(const struct metrics_page *page, uint64_t value, ...)
{
	bool labelled = false;
	va_list labels;

	fprintf(page->out, "gsad_%s", page->family);
	va_start(labels, value);
	for (const char *name; (name = va_arg(labels, const char *)); labelled = true) {
		fputc(labelled ? ',' : '{', page->out);
		write_label(page->out, name, va_arg(labels, const char *));
	}
	va_end(labels);
	fprintf(page->out, "%s %" PRIu64 "\n", labelled ? "}" : "", value);
}

void metrics_single(struct metrics_page *page, const char *name, const char *help, uint64_t value)
{
	metrics_family(page, name, help);
	metrics_sample(page, value, NULL);
}
