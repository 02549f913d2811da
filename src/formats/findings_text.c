#include "gsad/formats/findings.h"
#include "gsad/util/hostlist.h"

#define INDENT "         "
#define FINDINGS_SHOWN 12 /* of one check */
#define HOSTS_SPELLED 8	  /* more are joined into ranges */
#define HOSTS_SHOWN 128

static void print_count(FILE *out, long long count, const char *noun, const char *ending)
{
	fprintf(out, "%lld %s%s", count, noun, count == 1 ? "" : ending);
}

static void print_hosts(FILE *out, const json_t *hosts)
{
	size_t count = json_array_size(hosts), shown = MIN(count, HOSTS_SHOWN);
	const char *names[HOSTS_SHOWN];

	if (!count)
		return;
	fputs(INDENT, out);
	print_count(out, (long long)count, "host", "s");
	fputs(": ", out);
	for (size_t i = 0; i < shown; i++) {
		names[i] = json_string_value(json_array_get(hosts, i)) ?: "";
		if (count <= HOSTS_SPELLED)
			fprintf(out, "%s%s", i ? "," : "", names[i]);
	}
	if (count > HOSTS_SPELLED)
		hostlist_print(out, names, shown);
	if (count > shown)
		fprintf(out, " and %zu more", count - shown);
	fputc('\n', out);
}

static void print_finding(FILE *out, const json_t *finding, const json_t *previous)
{
	const char *advice = json_string_at(finding, "advice");

	fprintf(out, "%-*s%s: %s\n", (int)strlen(INDENT), json_string_at(finding, "severity"),
		json_string_at(finding, "check"), json_string_at(finding, "text"));
	if (*json_string_at(finding, "since"))
		fprintf(out, INDENT "since %.*sZ\n", (int)strlen("2030-01-31T23:59:59"),
			json_string_at(finding, "since"));
	print_hosts(out, json_object_get(finding, "hosts"));
	if (*advice && strcmp(advice, json_string_at(previous, "advice")) != 0)
		fprintf(out, INDENT "-> %s\n", advice);
}

static void print_findings(FILE *out, const json_t *findings, bool all)
{
	json_t *counts = json_object(), *finding, *count, *previous = NULL;
	const char *check;
	size_t i;

	json_array_foreach(findings, i, finding) {
		long long earlier;

		check = json_string_at(finding, "check");
		earlier = json_integer_at(counts, check);
		json_object_set_new(counts, check, json_integer(earlier + 1));
		if (!all && earlier >= FINDINGS_SHOWN)
			continue;
		print_finding(out, finding, previous);
		previous = finding;
	}
	json_object_foreach(counts, check, count)
		if (!all && json_integer_value(count) > FINDINGS_SHOWN)
			fprintf(out, INDENT "%s: %lld more, which --all shows\n", check,
				json_integer_value(count) - FINDINGS_SHOWN);
	json_decref(counts);
}

/* All that have the reason of the one at @first, unless an earlier one had it too. */
static void print_omissions_like(FILE *out, const json_t *omissions, size_t first)
{
	const char *reason = json_string_at(json_array_get(omissions, first), "reason");
	json_t *omission;
	size_t i;

	json_array_foreach(omissions, i, omission) {
		const char *part = json_string_at(omission, "part");

		if (strcmp(json_string_at(omission, "reason"), reason) != 0)
			continue;
		if (i < first)
			return;
		fprintf(out, "%s%s", i == first ? "not run  " : ", ",
			json_string_at(omission, "check"));
		if (*part)
			fprintf(out, " (%s)", part);
	}
	fprintf(out, ": %s\n", reason);
}

void findings_print_summary(FILE *out, const json_t *report)
{
	long long errors = json_integer_at(report, "errors");
	long long warnings = json_integer_at(report, "warnings");

	if (errors)
		print_count(out, errors, "error", "s");
	fputs(errors && warnings ? " and " : errors || warnings ? "" : "No findings", out);
	if (warnings)
		print_count(out, warnings, "warning", "s");
	fputs(" in ", out);
	print_count(out, json_integer_at(report, "switches"), "switch", "es");
	fputs(", ", out);
	print_count(out, json_integer_at(report, "adapters"), "adapter", "s");
	fputs(" and ", out);
	print_count(out, json_integer_at(report, "links"), "link", "s");
	if (json_integer_at(report, "accepted"))
		fprintf(out, ", besides %lld accepted", json_integer_at(report, "accepted"));
}

void findings_print(FILE *out, const json_t *report, bool all)
{
	const json_t *omissions = json_object_get(report, "not_run");

	print_findings(out, json_object_get(report, "findings"), all);
	for (size_t i = 0; i < json_array_size(omissions); i++)
		print_omissions_like(out, omissions, i);
	findings_print_summary(out, report);
	fputc('\n', out);
}

void changes_print(FILE *out, const json_t *report)
{
	json_t *changes = json_object_get(report, "changes"), *change;
	size_t i;

	json_array_foreach(changes, i, change) {
		const char *what = json_string_at(change, "what");

		fprintf(out, "%-*s", (int)strlen(INDENT), json_string_at(change, "change"));
		if (strcmp(what, "node") != 0)
			fprintf(out, "%s ", what);
		fprintf(out, "%s\n", json_string_at(change, "text"));
		print_hosts(out, json_object_get(change, "hosts"));
	}
	if (!json_array_size(changes))
		fputs("No changes\n", out);
}
