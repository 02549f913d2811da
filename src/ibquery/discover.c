#include "commands.h"
#include "gsad/io/log.h"
#include "report.h"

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

	if (query->options[OPTION_JSON].given)
		err = report_json(query, found);
	else if (!query->options[OPTION_DOT].given)
		report_topology(found);
	else if (report_dot(found))
		err = error_no_memory(&query->error);

	fflush(stdout);
	for (size_t i = 0; i < found->problem_count; i++)
		log_warning("%s", problem_text(&found->problems[i], text));
	if (found->origin->number && found->origin->state == PORT_DOWN)
		log_warning("%s is Down, so this is the local node alone", query->link->name);
	return err;
}

int command_discover(struct query *query)
{
	struct discovery found;
	int err;

	if (query->options[OPTION_JSON].given && query->options[OPTION_DOT].given)
		return query_fail(query, EINVAL, "--json and --dot exclude one another");
	err = query_open(query);
	if (err)
		return err;
	err = discovery_run(&found, query, query->options[OPTION_COUNTERS].given);
	if (!err)
		err = report(query, &found);
	discovery_free(&found);
	return err;
}
