#include "commands.h"
#include "gsad/io/log.h"
#include "report.h"

static const struct cli_option option_counters = {
	"counters",
	.help = "also read the counters of each port",
};

static const struct cli_option option_dot = {
	"dot",
	.help = "draw the fabric for Graphviz, with slow and failing links marked",
};

char *problem_text(const struct problem *problem, char text[static PROBLEM_TEXT_SIZE])
{
	char route[DR_PATH_TEXT_SIZE], name[ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)];
	char port[sizeof("behind port 254 of ")] = "";

	if (problem->port->number)
		snprintf(port, sizeof(port), "%sport %u of ", problem->beyond ? "behind " : "",
			 problem->port->number);
	escape_text(name, sizeof(name), problem->port->node->description, NODE_DESCRIPTION_SIZE);
	snprintf(text, PROBLEM_TEXT_SIZE, "route %s (%s\"%s\"): %s: %s",
		 dr_path_text(&problem->route, route), port, name, problem->request,
		 problem->reason);
	return text;
}

static int report(struct query *query, const struct discovery *found)
{
	char text[PROBLEM_TEXT_SIZE];
	int err = 0;

	if (cli_given(query->line, &option_json))
		err = report_json(query, found);
	else if (!cli_given(query->line, &option_dot))
		report_topology(found);
	else if (report_dot(found))
		err = error_no_memory(&query->error);

	output_flush();
	for (size_t i = 0; i < found->problem_count; i++)
		log_warning("%s", problem_text(&found->problems[i], text));
	if (found->origin->number && found->origin->state == PORT_DOWN)
		log_warning("%s is Down, so this is the local node alone", query->link->name);
	return err;
}

static int run(struct query *query)
{
	struct discovery found;
	int err;

	if (cli_given(query->line, &option_json) && cli_given(query->line, &option_dot))
		return query_fail(query, EINVAL, "--json and --dot exclude one another");
	err = query_open(query);
	if (err)
		return err;
	err = discovery_run(&found, query, cli_given(query->line, &option_counters));
	if (!err)
		err = report(query, &found);
	discovery_free(&found);
	return err;
}

const struct query_command ibquery_discover = {
	.cli = {
		.name = "discover",
		.heading = "The whole fabric",
		.summary = "print the fabric as a topology file",
		.details = "Walks the fabric by directed routes, so it needs no subnet manager. gsad "
			"--topology and ibsim load the file. Nodes that do not answer are listed "
			"with their routes.",
		.example = "ibquery discover >fabric.topo\n"
			"ibquery discover --counters --dot | dot -Tpng >fabric.png",
		.options = CLI_OPTIONS(&option_window, &option_counters, &option_dot),
	},
	.run = run,
};
