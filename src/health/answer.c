#include "gsad/health/answer.h"

#include "gsad/health/health.h"

#define FIELD(name) (&health_answer_layout.fields[health_answer_index_##name])

_Static_assert(SEVERITY_WARNING == 1 && SEVERITY_ERROR == 2 && BLAME_FABRIC == 0 &&
		       BLAME_LOCAL == 1,
	       "these values go on the wire");

static void put_text(uint8_t *answer, const struct field *field, const char *text)
{
	if (text)
		memcpy(answer + field->offset / 8, text, strnlen(text, field->width / 8));
}

void health_answer_write(uint8_t *answer, uint64_t host, const struct findings *findings,
			 uint8_t index)
{
	const struct finding *finding;

	health_answer_set_host(answer, host);
	health_answer_set_count(answer, (uint8_t)MIN(findings->count, UINT8_MAX));
	if (index >= health_answer_count(answer))
		return;
	finding = findings->items[index];
	health_answer_set_severity(answer, (uint8_t)finding->severity);
	health_answer_set_blame(answer, (uint8_t)finding->blame);
	put_text(answer, FIELD(check), finding->check);
	put_text(answer, FIELD(port), finding_port(finding));
	put_text(answer, FIELD(counter), finding->counter);
	put_text(answer, FIELD(text), finding->text);
}

/* NULL if it is empty. */
static json_t *take_text(const uint8_t *answer, const struct field *field)
{
	const char *text = (const char *)answer + field->offset / 8;

	return *text ? json_text(text, field->width / 8) : NULL;
}

/* What a later version may call worse than an error is an error here. */
json_t *health_answer_json(const uint8_t *answer)
{
	enum severity severity = MIN(health_answer_severity(answer), SEVERITY_ERROR);

	if (!severity)
		return NULL;
	return json_of({ "port", take_text(answer, FIELD(port)) ?: json_null() },
		       { "check", take_text(answer, FIELD(check)) ?: json_string("") },
		       { "severity", json_string(severity_name(severity)) },
		       { "blame", json_string(blame_name(health_answer_blame(answer))) },
		       { "counter", take_text(answer, FIELD(counter)) },
		       { "text", take_text(answer, FIELD(text)) ?: json_string("") });
}

void health_print_finding(const json_t *finding)
{
	const char *port = json_string_at(finding, "port");
	const char *severity = json_string_at(finding, "severity");
	const char *blame = json_string_at(finding, "blame");

	printf("%s%s%s", port, *port ? ": " : "", json_string_at(finding, "text"));
	if (!strcmp(severity, severity_name(SEVERITY_WARNING)) ||
	    !strcmp(blame, blame_name(BLAME_FABRIC)))
		printf(" (%s %s)", blame, severity);
	putchar('\n');
}
