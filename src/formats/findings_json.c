#include <inttypes.h>

#include "gsad/fabric/label.h"
#include "gsad/fabric/tiers.h"
#include "gsad/formats/findings.h"
#include "gsad/node/name.h"

static json_t *name_json(const struct finding_subject *subject)
{
	return json_text(subject->name, SIZE_MAX);
}

/* @seen is an object that serves as a set. Takes @key and @value. */
static void append_once(json_t *array, json_t *seen, json_t *key, json_t *value)
{
	const char *text = json_string_value(key);

	if (text && !json_object_get(seen, text) && !json_object_set_new(seen, text, json_true()))
		json_array_append(array, value);
	json_decref(key);
	json_decref(value);
}

static json_t *nodes_json(const struct finding *finding)
{
	const struct finding_subjects *lists[] = { &finding->subjects, &finding->affected };
	json_t *nodes = json_array(), *seen = json_object();

	for (size_t list = 0; list < ARRAY_SIZE(lists); list++) {
		for (size_t i = 0; i < lists[list]->count; i++) {
			const struct finding_subject *subject = &lists[list]->items[i];
			json_t *name = name_json(subject);

			append_once(nodes, seen,
				    json_sprintf("%" PRIx64 " %s", subject->guid,
						 name ? json_string_value(name) : ""),
				    name);
		}
	}
	json_decref(seen);
	return nodes;
}

static json_t *places_json(const struct finding *finding)
{
	json_t *places = json_array();

	for (size_t i = 0; i < finding->subjects.count; i++) {
		const struct finding_subject *subject = &finding->subjects.items[i];

		json_array_append_new(places,
				      json_of({ "description", name_json(subject) },
					      { "guid", json_identifier(subject->guid) },
					      { "port", subject->port == WHOLE_NODE
								? json_null()
								: json_integer(subject->port) }));
	}
	return places;
}

static json_t *hosts_json(const struct finding *finding)
{
	json_t *hosts = json_array(), *seen = json_object();

	for (size_t i = 0; i < finding->affected.count; i++) {
		const struct finding_subject *host = &finding->affected.items[i];
		char short_name[NODE_DESCRIPTION_SIZE + 1];
		json_t *name =
			name_is_factory(host->name)
				? json_identifier(host->guid)
				: json_text(node_short_name(host->name, short_name), SIZE_MAX);

		append_once(hosts, seen, json_incref(name), name);
	}
	json_decref(seen);
	return hosts;
}

json_t *json_with_subjects(json_t *object, const struct finding *finding)
{
	json_object_set_new(object, "nodes", nodes_json(finding));
	json_object_set_new(object, "places", places_json(finding));
	json_object_set_new(object, "hosts", hosts_json(finding));
	return object;
}

static json_t *omissions_json(const struct check_result *result)
{
	json_t *omissions = json_array();

	for (size_t i = 0; i < result->omission_count; i++)
		json_array_append_new(
			omissions,
			json_of({ "check", json_string(result->omissions[i].check) },
				{ "part", json_string(result->omissions[i].part) ?: json_null() },
				{ "reason", json_string(result->omissions[i].reason) }));
	return omissions;
}

json_t *findings_json(const struct fabric *fabric, const struct check_result *result,
		      size_t accepted)
{
	size_t errors = 0, switches = 0, adapters = 0;
	json_t *findings = json_array();

	for (size_t i = 0; i < result->findings.count; i++) {
		const struct finding *finding = result->findings.items[i];

		errors += finding->severity == SEVERITY_ERROR;
		json_array_append_new(findings, json_with_subjects(json_finding(finding), finding));
	}
	fabric_for_each_node(node, fabric) {
		switches += fabric_is_switch(node);
		adapters += fabric_is_host(node);
	}
	return json_of({ "healthy", json_boolean(!errors) }, { "errors", json_count(errors) },
		       { "warnings", json_count(result->findings.count - errors) },
		       { "accepted", json_count(accepted) },
		       { "time", fabric->taken_at ? json_time(fabric->taken_at) : json_null() },
		       { "switches", json_count(switches) }, { "adapters", json_count(adapters) },
		       { "links", json_count(fabric_link_count(fabric)) }, { "findings", findings },
		       { "not_run", omissions_json(result) });
}

json_t *changes_json(const struct findings *changes)
{
	json_t *list = json_array();

	for (size_t i = 0; i < changes->count; i++) {
		const struct finding *change = changes->items[i];

		json_array_append_new(
			list,
			json_with_subjects(json_of({ "what", json_string(change->check) },
						   { "change", json_string(change->kind) },
						   { "text", json_text(change->text, SIZE_MAX) }),
					   change));
	}
	return json_of({ "same", json_boolean(!changes->count) }, { "changes", list });
}
