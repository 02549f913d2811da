#include "gsad/check/finding.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gsad/util/array.h"

const char *severity_name(enum severity severity)
{
	static const char *const names[] = {
		[SEVERITY_WARNING] = "warning",
		[SEVERITY_ERROR] = "error",
	};

	return NAME_IN(names, severity, "none");
}

const char *blame_name(enum blame blame)
{
	return blame == BLAME_LOCAL ? "local" : "fabric";
}

static PRINTF(2, 0) bool append(char **text, const char *format, va_list arguments)
{
	char *more, *whole;
	int length;

	if (vasprintf(&more, format, arguments) < 0)
		return false;
	length = asprintf(&whole, "%s%s", *text ? *text : "", more);
	free(more);
	if (length < 0)
		return false;
	free(*text);
	*text = whole;
	return true;
}

struct finding *findings_add(struct findings *findings, const struct finding *like,
			     const char *format, ...)
{
	struct finding *finding = malloc(sizeof(*finding));
	struct finding **place = NULL;
	char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (finding && append(&text, format, arguments))
		place = array_append(findings->items, findings->count);
	va_end(arguments);
	if (!place) {
		free(text);
		findings->incomplete = true;
		free(finding);
		return NULL;
	}
	*finding = (struct finding){ .check = like->check,
				     .kind = like->kind,
				     .counter = like->counter,
				     .severity = like->severity,
				     .blame = like->blame,
				     .text = text };
	*place = finding;
	return finding;
}

static void free_subjects(struct finding_subjects *subjects)
{
	for (size_t i = 0; i < subjects->count; i++)
		free(subjects->items[i].name);
	free(subjects->items);
}

void finding_free(struct finding *finding)
{
	free_subjects(&finding->subjects);
	free_subjects(&finding->affected);
	free(finding->text);
	free(finding->advice);
	free(finding);
}

void findings_free(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		finding_free(findings->items[i]);
	free(findings->items);
	*findings = (struct findings){ 0 };
}

bool findings_complete(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i]->incomplete)
			return false;
	return !findings->incomplete;
}

void finding_append(struct finding *finding, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (finding && !append(&finding->text, format, arguments))
		finding->incomplete = true;
	va_end(arguments);
}

void finding_advise(struct finding *finding, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (finding && !append(&finding->advice, format, arguments))
		finding->incomplete = true;
	va_end(arguments);
}

static bool add_subject(struct finding_subjects *subjects, uint64_t guid, int port,
			const char *name)
{
	char *copy = strdup(name);
	struct finding_subject *subject =
		copy ? array_append(subjects->items, subjects->count) : NULL;

	if (subject)
		*subject = (struct finding_subject){ guid, port, copy };
	else
		free(copy);
	return subject;
}

void finding_add_subject(struct finding *finding, uint64_t guid, int port, const char *name)
{
	if (finding && !add_subject(&finding->subjects, guid, port, name))
		finding->incomplete = true;
}

void finding_add_affected(struct finding *finding, uint64_t guid, int port, const char *name)
{
	if (finding && !add_subject(&finding->affected, guid, port, name))
		finding->incomplete = true;
}

static void extend_key(char key[static FINDING_KEY_SIZE], char separator, const char *part)
{
	size_t length = strlen(key);

	if (part)
		snprintf(key + length, FINDING_KEY_SIZE - length, "%c%s", separator, part);
}

char *finding_key(const struct finding *finding, char key[static FINDING_KEY_SIZE])
{
	const struct finding_subject *subject = finding->subjects.items;
	char number[sizeof("0x0002c90300000010")];

	snprintf(key, FINDING_KEY_SIZE, "%s", finding->check);
	extend_key(key, '/', finding->kind);
	extend_key(key, '/', finding->counter);
	if (!finding->subjects.count)
		return key;
	snprintf(number, sizeof(number), "0x%016" PRIx64, subject->guid);
	extend_key(key, '/', subject->guid ? number : subject->name);
	snprintf(number, sizeof(number), "%d", subject->port);
	extend_key(key, ':', subject->port == WHOLE_NODE ? NULL : number);
	return key;
}
