#include <unistd.h>

#include "commands.h"
#include "gsad/fabric/match.h"
#include "gsad/formats/accepted.h"
#include "gsad/formats/cabling.h"
#include "gsad/formats/findings.h"
#include "source.h"

static const struct cli_option option_baseline = {
	"baseline",
	.kind = CLI_TEXT,
	.value = "SNAPSHOT",
	.help = "say what is gone since then, and judge counters by their rise",
};

static const struct cli_option option_plan = {
	"plan",
	.kind = CLI_TEXT,
	.value = "FILE",
	.help = "compare the cables with this plan, in CSV; may be given several times",
};

static const struct cli_option option_hosts = {
	"hosts",
	.kind = CLI_TEXT,
	.value = "LIST",
	.help = "judge only the links that the routes among these hosts use, as in gpu[01-16]",
};

static const struct cli_option option_wait = {
	"wait",
	.kind = CLI_DURATION,
	.value = "TIME",
	.min = MILLISECOND,
	.help = "read the counters twice, so long apart, to find what rises and where ports wait",
};

static const struct cli_option option_accepted = {
	"accepted",
	.kind = CLI_TEXT,
	.value = "FILE",
	.help = "leave out the findings that this file lists",
};

static const struct cli_option option_accept = {
	"accept",
	.kind = CLI_TEXT,
	.value = "FILE",
	.help = "add the present findings to this file, for --accepted",
};

static const struct cli_option option_html = {
	"html",
	.kind = CLI_TEXT,
	.value = "FILE",
	.help = "also write a page with the fabric drawn and the findings marked",
};

static const struct cli_option option_all = {
	"all",
	.help = "print every finding, however many one check has",
};

static const struct cli_option option_quiet = {
	"quiet",
	.letter = 'q',
	.help = "print no text unless there is a finding",
};

struct job {
	struct query *query;
	struct fabric fabric, earlier, baseline;
	struct cabling plan;
	struct host_set hosts;
	struct check_input input;
	struct accepted accepted;
	struct check_result result;
};

static const char *text_of(const struct job *job, const struct cli_option *option)
{
	return cli_text(job->query->line, option);
}

static int refuse_conflicts(struct query *query)
{
	if (cli_given(query->line, &option_wait) && cli_given(query->line, &option_from))
		return query_fail(
			query, EINVAL,
			"--wait needs a live fabric; with --from, give an earlier snapshot as --baseline");
	if (cli_given(query->line, &option_accept) && cli_given(query->line, &option_accepted))
		return query_fail(query, EINVAL,
				  "--accept reads its file too, so leave out --accepted");
	return 0;
}

static int read_hosts(struct job *job)
{
	const char *list = text_of(job, &option_hosts);
	int err = list ? host_set_parse(&job->hosts, list, &job->query->error) : 0;

	job->input.hosts = list ? &job->hosts : NULL;
	return err == -E2BIG ? -EINVAL : err;
}

static int read_plans(struct job *job)
{
	const char *path;

	for (size_t i = 0; (path = cli_text_at(job->query->line, &option_plan, i)); i++) {
		if (cabling_read(&job->plan, path, &job->query->error))
			return -EIO;
		job->input.plan = &job->plan;
	}
	return 0;
}

/* These come first, so that a mistake in one costs no wait and the fabric no MAD. */
static int read_files(struct job *job)
{
	const char *accepted = text_of(job, &option_accepted),
		   *accept = text_of(job, &option_accept);

	if (accept && !access(accept, F_OK))
		accepted = accept;
	if (accepted && accepted_read(&job->accepted, accepted, &job->query->error))
		return -EIO;
	if (read_plans(job))
		return -EIO;
	if (!text_of(job, &option_baseline))
		return 0;
	job->input.baseline = &job->baseline;
	return query_fabric(job->query, text_of(job, &option_baseline), 0, &job->baseline);
}

static int refuse_strange_baseline(struct job *job)
{
	struct match match;
	int err = match_fabrics(&match, &job->baseline, &job->fabric);
	uint32_t common = match.count;

	match_free(&match);
	if (err)
		return error_no_memory(&job->query->error);
	if (!common)
		return query_fail(job->query, EINVAL,
				  "%s is of another fabric: the two have no node in common",
				  text_of(job, &option_baseline));
	return 0;
}

static int read_fabric(struct job *job)
{
	struct query *query = job->query;
	int err = 0;

	if (cli_given(query->line, &option_wait)) {
		job->input.earlier = &job->earlier;
		err = query_fabric(query, NULL, PART_COUNTERS, &job->earlier);
		if (!err)
			err = query_sleep(query, cli_number(query->line, &option_wait));
	}
	job->input.fabric = &job->fabric;
	if (!err)
		err = query_fabric(query, text_of(job, &option_from), PARTS_ALL, &job->fabric);
	return err || !job->input.baseline ? err : refuse_strange_baseline(job);
}

static int write_page(struct job *job, const char *path, const json_t *report)
{
	FILE *out = fopen(path, "we");
	int err = out ? findings_write_page(out, &job->fabric, &job->result.findings, report) : 0;

	if (!out || (ferror(out) | fclose(out)))
		return query_fail(job->query, EIO, "%s: %m", path);
	return err ? error_no_memory(&job->query->error) : 0;
}

static int report(struct job *job)
{
	struct query *query = job->query;
	struct findings *findings = &job->result.findings;
	size_t accepted = accepted_remove(&job->accepted, findings);
	json_t *json = findings_json(&job->fabric, &job->result, accepted);
	int status = json_true_at(json, "healthy") ? 0 : EXIT_FINDINGS, err = 0;

	if (query_format(query) == OUTPUT_JSON)
		query_print(query, json_incref(json));
	else if (findings->count || !cli_given(query->line, &option_quiet))
		findings_print(stdout, json, cli_given(query->line, &option_all));
	if (text_of(job, &option_html))
		err = write_page(job, text_of(job, &option_html), json);
	json_decref(json);
	if (!err && text_of(job, &option_accept))
		return accepted_append(text_of(job, &option_accept), findings, &query->error);
	return err ? err : status;
}

static int run(struct query *query)
{
	struct job job = { .query = query };
	int status = refuse_conflicts(query);

	if (!status)
		status = read_hosts(&job) ?: read_files(&job);
	if (!status)
		status = read_fabric(&job);
	if (!status && job.input.hosts)
		status = host_set_require(&job.hosts, &job.fabric, job.input.baseline,
					  &query->error);
	if (!status)
		status = check_fabric(&job.input, &job.result) ? error_no_memory(&query->error)
							       : report(&job);
	check_result_free(&job.result);
	cabling_free(&job.plan);
	host_set_free(&job.hosts);
	accepted_free(&job.accepted);
	fabric_free(&job.baseline);
	fabric_free(&job.earlier);
	fabric_free(&job.fabric);
	return status;
}

const struct query_command ibquery_check = {
	.cli = {
		.name = "check",
		.heading = "The whole fabric",
		.summary = "say what is wrong with the fabric",
		.details = "Reads links, counters, managers and tables, and names each cause once, the "
			"worst first, with where to go and what to try. It needs no subnet manager and "
			"changes nothing. Checks that could not run are listed.\n"
			"The exit status is 6 if there is an error, and 0 if there are only warnings.",
		.example = "ibquery check\n"
			"ibquery check --baseline good.snap --wait 10s --html ticket.html",
		.options = CLI_OPTIONS(&option_from, &option_baseline, &option_plan, &option_hosts,
			&option_wait, &option_accepted, &option_accept, &option_html, &option_all,
			&option_quiet, &option_window),
	},
	.run = run,
};
