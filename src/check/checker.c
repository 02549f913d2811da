/* What the checks share: making findings, and remembering what each explains. */
#include "checker.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "gsad/util/array.h"

#define SUBJECTS_LISTED 4
#define TEXT_SIZE 1024

void checker_no_memory(struct checker *checker)
{
	checker->result->findings.incomplete = true;
}

void *checker_alloc(struct checker *checker, size_t count, size_t size)
{
	void *memory = calloc(MAX(count, 1), size);

	if (!memory)
		checker_no_memory(checker);
	return memory;
}

void checker_omit(struct checker *checker, const char *part, const char *reason)
{
	struct check_result *result = checker->result;
	struct check_omission *omission;

	/* Rows that share a name often share the reason too. */
	for (size_t i = 0; i < result->omission_count; i++)
		if (!strcmp(result->omissions[i].check, checker->check->name) &&
		    !strcmp(result->omissions[i].reason, reason))
			return;
	omission = array_append(result->omissions, result->omission_count);
	if (omission)
		*omission = (struct check_omission){ checker->check->name, part, reason };
	else
		checker_no_memory(checker);
}

static uint64_t key_of(uint32_t node, uint8_t port)
{
	return (uint64_t)node << 8 | port;
}

/* What @map has for either end of the link. */
static void *find_link(const struct map *map, const struct fabric_port *port)
{
	void *found = map_get(map, key_of(port->node, port->number));

	return found || !port->peer_port ? found
					 : map_get(map, key_of(port->peer, port->peer_port));
}

void checker_name_node(struct finding *finding, const struct fabric_node *node)
{
	finding_add_subject(finding, node->guid, WHOLE_NODE, fabric_node_name(node));
}

void checker_name_port(const struct checker *checker, struct finding *finding,
		       const struct fabric_port *port)
{
	const struct fabric_node *node = fabric_node_of(checker->fabric, port);

	finding_add_subject(finding, node->guid, port->number ? port->number : WHOLE_NODE,
			    fabric_node_name(node));
}

/* A whole node is noted under its port 0. */
void checker_explain(struct checker *checker, struct finding *finding,
		     const struct fabric_port *port)
{
	uint64_t key = key_of(port->node, port->number);

	if (finding && !map_get(&checker->causes, key) && map_put(&checker->causes, key, finding))
		checker_no_memory(checker);
}

void checker_blame_node(struct checker *checker, struct finding *finding,
			const struct fabric_node *node)
{
	checker_name_node(finding, node);
	checker_explain(checker, finding, &node->ports[0]);
}

/* A host comes first, and else the lower GUID: the key must not depend on the record's order. */
static bool names_link(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_node *near = &fabric->nodes[port->node];
	const struct fabric_node *far = &fabric->nodes[port->peer];

	if (fabric_is_switch(near) != fabric_is_switch(far))
		return !fabric_is_switch(near);
	return near == far ? port->number < port->peer_port : near->guid < far->guid;
}

void checker_blame_link(struct checker *checker, struct finding *finding,
			const struct fabric_port *port)
{
	const struct fabric *fabric = checker->fabric;

	if (port->peer_port && !names_link(fabric, port))
		port = fabric_peer(fabric, port);
	if (finding && !finding->subjects.count && fabric_is_host(fabric_node_of(fabric, port)))
		finding->blame = BLAME_LOCAL;
	checker_name_port(checker, finding, port);
	if (port->peer_port)
		checker_name_port(checker, finding, fabric_peer(fabric, port));
	checker_explain(checker, finding, port);
}

struct finding *checker_node_cause(const struct checker *checker, const struct fabric_node *node)
{
	return map_get(&checker->causes, key_of(node->index, 0));
}

struct finding *checker_port_cause(const struct checker *checker, const struct fabric_port *port)
{
	return find_link(&checker->causes, port);
}

struct finding *checker_link_cause(const struct checker *checker, const struct fabric_port *port)
{
	struct finding *cause = checker_port_cause(checker, port);

	if (!cause)
		cause = map_get(&checker->causes, key_of(port->node, 0));
	return cause || !port->peer_port ? cause : map_get(&checker->causes, key_of(port->peer, 0));
}

struct finding *checker_report_link(struct checker *checker, const struct fabric_port *port,
				    enum severity severity, const char *kind, const char *format,
				    ...)
{
	struct finding *finding = checker_port_cause(checker, port);
	char text[TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (finding && finding->severity >= severity && finding->subjects.count <= 2) {
		finding_append(finding, "; %s", text);
		return NULL;
	}
	finding = checker_add(checker, severity, kind, "%s: %s",
			      link_label(checker->fabric, port).text, text);
	checker_blame_link(checker, finding, port);
	return finding;
}

static void list_subject(const struct checker *checker, struct finding *finding,
			 const struct finding_subject *subject)
{
	const struct fabric_node *node = fabric_node_by_guid(checker->fabric, subject->guid);

	finding_append(finding, "%s", node ? node_label(node).text : subject->name);
	if (subject->port != WHOLE_NODE)
		finding_append(finding, ":%d", subject->port);
}

void checker_list_subjects(const struct checker *checker, struct finding *finding, size_t first)
{
	size_t count =
		finding && finding->subjects.count > first ? finding->subjects.count - first : 0;

	for (size_t i = 0; i < MIN(count, SUBJECTS_LISTED); i++) {
		if (i)
			finding_append(finding, i + 1 == count ? " and " : ", ");
		list_subject(checker, finding, &finding->subjects.items[first + i]);
	}
	if (count > SUBJECTS_LISTED)
		finding_append(finding, " and %zu more", count - SUBJECTS_LISTED);
}

static bool gathers(struct checker *checker, struct finding **finding, enum severity severity,
		    const char *kind, const struct fabric_port *port)
{
	if (port->number && !checker->check->whole_fabric && !checker_judges(checker, port))
		return false;
	if (!*finding)
		*finding = checker_add(checker, severity, kind, "%s", "");
	return true;
}

void checker_gather(struct checker *checker, struct finding **finding, enum severity severity,
		    const char *kind, const struct fabric_port *port)
{
	if (gathers(checker, finding, severity, kind, port))
		checker_name_port(checker, *finding, port);
}

void checker_gather_link(struct checker *checker, struct finding **finding, enum severity severity,
			 const char *kind, const struct fabric_port *port)
{
	if (gathers(checker, finding, severity, kind, port))
		checker_blame_link(checker, *finding, port);
	if (*finding)
		(*finding)->blame = BLAME_FABRIC;
}

void checker_conclude(const struct checker *checker, struct finding *finding, const char *format,
		      ...)
{
	char text[TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	checker_list_subjects(checker, finding, 0);
	finding_append(finding, ": %s", text);
}
