/* What is judged when only some hosts matter: their own links, and those that their routes use. */
#include <stdlib.h>

#include "checker.h"
#include "gsad/check/link.h"

int checker_survey(struct checker *checker)
{
	const struct fabric *fabric = checker->fabric;
	struct scope *scope = &checker->scope;

	checker->judged = checker->input->hosts ? &scope->routes : &checker->survey;
	if (fabric->have & (PART_LFT | PART_MFT) &&
	    route_survey_make(&checker->survey, fabric, NULL))
		return -ENOMEM;
	if (!checker->input->hosts)
		return 0;
	scope->hosts = calloc(fabric->node_count + 1, sizeof(*scope->hosts));
	if (!scope->hosts)
		return -ENOMEM;
	fabric_for_each_node(node, fabric)
		scope->hosts[node->index] = host_set_has(checker->input->hosts, node);
	if (route_survey_make(&scope->routes, fabric, scope->hosts))
		return -ENOMEM;
	scope->any_way = !(fabric->have & PART_LFT) || scope->routes.ends[ROUTE_UNKNOWN] ||
			 adaptive_switch_count(fabric);
	return 0;
}

void checker_forget_routes(struct checker *checker)
{
	route_survey_free(&checker->survey);
	route_survey_free(&checker->scope.routes);
	free(checker->scope.hosts);
}

static bool led_to_host(const struct checker *checker, const struct fabric_port *port)
{
	const struct fabric_port *old = match_port_before(&checker->baseline, port);

	return old && old->peer_port &&
	       host_set_has(checker->input->hosts, &checker->input->baseline->nodes[old->peer]);
}

static bool has_link(const struct checker *checker, const struct fabric_port *port)
{
	const struct scope *scope = &checker->scope;

	if (scope->hosts[port->node] || routes_on_link(&scope->routes, port))
		return true;
	if (!port->peer_port)
		return led_to_host(checker, port);
	return scope->hosts[port->peer] ||
	       (scope->any_way && link_joins_switches(checker->fabric, port));
}

bool checker_judges(const struct checker *checker, const struct fabric_port *port)
{
	if (!checker->input->hosts)
		return true;
	if (port->number)
		return has_link(checker, port);
	fabric_for_each_port(each, fabric_node_of(checker->fabric, port))
		if (has_link(checker, each))
			return true;
	return false;
}

static bool has_subject(const struct checker *checker, const struct finding_subject *subject)
{
	const struct fabric *baseline = checker->input->baseline;
	const struct fabric_node *node = fabric_node_by_guid(checker->fabric, subject->guid);

	if (node)
		return subject->port <= node->port_count &&
		       checker_judges(checker, &node->ports[MAX(subject->port, 0)]);
	node = baseline ? fabric_node_by_guid(baseline, subject->guid) : NULL;
	return node && host_set_has(checker->input->hosts, node);
}

static bool has_any(const struct checker *checker, const struct finding_subjects *subjects)
{
	for (size_t i = 0; i < subjects->count; i++)
		if (has_subject(checker, &subjects->items[i]))
			return true;
	return false;
}

bool checker_concerns(const struct checker *checker, const struct finding *finding)
{
	return !finding->subjects.count || has_any(checker, &finding->subjects) ||
	       has_any(checker, &finding->affected);
}
