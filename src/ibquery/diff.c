#include "gsad/check/diff.h"
#include "commands.h"
#include "gsad/formats/findings.h"
#include "source.h"

static int compare(struct query *query, const struct fabric *before, const struct fabric *after)
{
	struct findings changes = { 0 };
	json_t *report = diff_fabrics(before, after, &changes) ? NULL : changes_json(&changes);

	findings_free(&changes);
	if (!report)
		return error_no_memory(&query->error);
	if (query_format(query) == OUTPUT_JSON)
		return query_print(query, report);
	changes_print(stdout, report);
	json_decref(report);
	return 0;
}

static int run(struct query *query)
{
	const char *second = query->arguments[1], *from = cli_text(query->line, &option_from);
	struct fabric before, after = { 0 };
	int err;

	if (second && from)
		return query_fail(query, EINVAL,
				  "--from stands for the second snapshot: give only one of them");
	err = query_fabric(query, query->arguments[0], 0, &before);
	if (!err)
		err = query_fabric(query, second ? second : from, PART_FIRMWARE | PART_MANAGERS,
				   &after);
	if (!err) {
		query_warn_of_gaps(query, &after);
		err = compare(query, &before, &after);
	}
	fabric_free(&after);
	fabric_free(&before);
	return err;
}

const struct query_command ibquery_diff = {
	.cli = {
		.name = "diff",
		.arguments = "SNAPSHOT [SNAPSHOT]",
		.summary = "say which cables and parts have changed",
		.details = "Compares a snapshot or a topology file with a later one, or with the live "
			"fabric. Nodes are matched by GUID, and a replaced part by its place and name. "
			"LIDs and routes are not compared.",
		.example = "ibquery diff monday.snap\n"
			"ibquery diff monday.snap friday.snap",
		.options = CLI_OPTIONS(&option_from, &option_window),
	},
	.run = run,
};
