/* The page has no script and loads nothing, so a ticket system can show it as it is. */
#include "drawing.h"
#include "gsad/formats/findings.h"

static const char head[] =
	"<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
	"<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
	"<title>InfiniBand fabric check</title>\n<style>\n"
	"body{font:15px/1.45 system-ui,sans-serif;color:#1f2328;background:#fff;max-width:1200px;"
	"margin:24px auto;padding:0 16px}\n"
	"h1{font-size:22px;margin:0}h2{font-size:17px;margin:24px 0 6px}\n"
	"p{margin:2px 0}.note{color:#59636e}\n"
	".error{--mark:#cf222e;--tint:#ffd8d6}.warning{--mark:#b86e00;--tint:#ffe9b8}\n"
	"svg{display:block;margin:16px 0;border:1px solid #d1d9e0;border-radius:8px}\n"
	"svg rect{fill:#ddebfa;stroke:#3b6ea5;stroke-width:.7}svg circle{fill:#9aa7b4}\n"
	"svg text{font-size:11px;text-anchor:middle;dominant-baseline:central;pointer-events:none}\n"
	".links{stroke:#8fa3b8;stroke-opacity:.6;fill:none}\n"
	"svg a path{stroke:var(--mark);stroke-width:2.5;fill:none}.stub{stroke-dasharray:4 3}\n"
	"svg a rect{fill:var(--tint);stroke:var(--mark);stroke-width:2}\n"
	"svg a circle{fill:var(--mark)}.badge{stroke:#fff;stroke-width:1.5}\n"
	"svg a text{fill:#fff;font-weight:700}\n"
	"svg:has(a:target) a:not(:target){opacity:.15}\n"
	"table{border-collapse:collapse;width:100%}tr:target{background:var(--tint)}\n"
	"td{border-top:1px solid #d1d9e0;padding:7px 10px 7px 0;vertical-align:top}\n"
	"td:last-child{width:100%;overflow-wrap:anywhere}td:not(:last-child){white-space:nowrap}\n"
	"td a{display:inline-block;min-width:22px;border-radius:11px;background:var(--mark);"
	"color:#fff;font-weight:700;text-align:center;text-decoration:none}\n"
	"td b{color:var(--mark)}\n"
	"</style>\n";

static void print_member(FILE *out, const char *before, const json_t *object, const char *key,
			 const char *after)
{
	if (!*json_string_at(object, key))
		return;
	fputs(before, out);
	markup_print(out, json_string_at(object, key));
	fputs(after, out);
}

static void print_hosts(FILE *out, const json_t *hosts)
{
	json_t *host;
	size_t i;

	json_array_foreach(hosts, i, host) {
		fputs(i ? ", " : "<p>Hosts: ", out);
		markup_print(out, json_string_value(host));
	}
}

/* The text lists only the first few. */
static void print_places(FILE *out, const json_t *places)
{
	json_t *place;
	size_t i;

	if (json_array_size(places) <= 2)
		return;
	fprintf(out, "<details class=note><summary>All %zu places</summary>",
		json_array_size(places));
	json_array_foreach(places, i, place) {
		print_member(out, "", place, "description", "");
		if (json_integer_at(place, "port"))
			fprintf(out, ":%lld", json_integer_at(place, "port"));
		print_member(out, " (", place, "guid", ")<br>");
	}
	fputs("</details>", out);
}

static void print_findings(FILE *out, const json_t *findings)
{
	json_t *finding;
	size_t i;

	fputs("<table>\n", out);
	json_array_foreach(findings, i, finding) {
		fprintf(out, "<tr id=f%zu", i + 1);
		print_member(out, " class=", finding, "severity", "");
		fprintf(out, "><td><a href=\"#m%zu\">%zu</a>", i + 1, i + 1);
		print_member(out, "<td><b>", finding, "severity", "</b>");
		print_member(out, "<td>", finding, "check", "");
		print_member(out, "<td><p>", finding, "text", "");
		print_hosts(out, json_object_get(finding, "hosts"));
		print_member(out, "<p class=note>&rarr; ", finding, "advice", "</p>");
		print_places(out, json_object_get(finding, "places"));
		fputc('\n', out);
	}
	fputs("</table>\n", out);
}

static void print_omissions(FILE *out, const json_t *omissions)
{
	json_t *omission;
	size_t i;

	json_array_foreach(omissions, i, omission) {
		fputs(i ? "" : "<h2>Not run</h2>\n", out);
		print_member(out, "<p class=note>", omission, "check", "");
		print_member(out, " (", omission, "part", ")");
		print_member(out, ": ", omission, "reason", "\n");
	}
}

int findings_write_page(FILE *out, const struct fabric *fabric, const struct findings *findings,
			const json_t *report)
{
	int err;

	fprintf(out, "%s<h1>", head);
	findings_print_summary(out, report);
	fputs("</h1>\n<p class=note>ibquery check " GSAD_VERSION, out);
	print_member(out, ", ", report, "time", "");
	fputs(". Point at a node for its name; choose a number to single out its finding.</p>\n",
	      out);
	err = drawing_write(out, fabric, findings);
	print_findings(out, json_object_get(report, "findings"));
	print_omissions(out, json_object_get(report, "not_run"));
	fputs("</html>\n", out);
	return err;
}
