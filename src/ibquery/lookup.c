#include "lookup.h"

#include <inttypes.h>
#include <stdlib.h>

#include "admin.h"
#include "discovery.h"
#include "gsad/io/log.h"

#define LISTED_CANDIDATES 8

enum fit {
	FIT_NONE,
	FIT_LOOSE, /* by node GUID, or by the first word, which is commonly the host's name */
	FIT_EXACT,
};

/* An end port. */
struct candidate {
	uint64_t node_guid;
	uint64_t port_guid;
	const char *description;
	uint8_t port;
	struct destination to;
};

struct choice {
	const struct wanted_node *wanted;
	enum fit fit;
	struct candidate best; /* its description does not last */
	bool ambiguous;
	size_t count;
	struct error names; /* of the first few that fit */
};

static enum fit fit_of(const struct wanted_node *wanted, const struct candidate *candidate,
		       const char *printed)
{
	const char *text = wanted->description;

	if (!text && wanted->guid == candidate->port_guid)
		return FIT_EXACT;
	if (!text)
		return wanted->guid == candidate->node_guid ? FIT_LOOSE : FIT_NONE;
	if (!strcmp(text, printed) ||
	    (strlen(text) <= NODE_DESCRIPTION_SIZE &&
	     !strncmp(text, candidate->description, NODE_DESCRIPTION_SIZE)))
		return FIT_EXACT;
	return !strncmp(text, printed, strlen(text)) && printed[strlen(text)] == ' ' ? FIT_LOOSE
										     : FIT_NONE;
}

static void consider(struct choice *choice, const struct candidate *candidate)
{
	char printed[ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)];
	int wanted_port = choice->wanted->port;
	enum fit fit;

	escape_text(printed, sizeof(printed), candidate->description, NODE_DESCRIPTION_SIZE);
	fit = fit_of(choice->wanted, candidate, printed);
	if (!fit || fit < choice->fit)
		return;
	if (fit > choice->fit)
		*choice =
			(struct choice){ .wanted = choice->wanted, .fit = fit, .best = *candidate };
	else if (candidate->node_guid != choice->best.node_guid)
		choice->ambiguous = true;
	else if (candidate->port == wanted_port ||
		 (choice->best.port != wanted_port && candidate->port < choice->best.port))
		choice->best = *candidate;

	if (choice->count++ < LISTED_CANDIDATES)
		error_format(&choice->names, "%s%s0x%016" PRIx64 " \"%s\"", choice->names.text,
			     choice->count > 1 ? ", " : "", candidate->port_guid, printed);
}

static int consider_records(struct query *query, struct choice *choice,
			    const struct sa_query *question)
{
	struct records records;
	int err = admin_ask(query, question, &records);

	for (size_t i = 0; i < records.count; i++) {
		const uint8_t *record = record_at(&records, i);
		const struct candidate candidate = {
			.node_guid = node_record_node_guid(record),
			.port_guid = node_record_port_guid(record),
			.description = (const char *)node_record_description(record),
			.port = node_record_local_port(record),
			.to.lid = node_record_lid(record),
		};

		if (lid_is_unicast(candidate.to.lid))
			consider(choice, &candidate);
	}
	free(records.data);
	return err;
}

/* The exact question comes first, since the loose one may cost the SA its whole table. */
static int search_sa(struct query *query, struct choice *choice)
{
	const struct wanted_node *wanted = choice->wanted;
	char description[NODE_DESCRIPTION_SIZE + 1] = "";
	struct sa_query exact, loose;
	int err;

	sa_query_all(&exact, sa_record_type_of(UMAD_SA_ATTR_NODE_REC));
	loose = exact;
	if (wanted->description) {
		snprintf(description, sizeof(description), "%s", wanted->description);
		sa_query_set(&exact, node_record, description, description);
	} else {
		sa_query_set(&exact, node_record, port_guid, wanted->guid);
		sa_query_set(&loose, node_record, node_guid, wanted->guid);
	}
	err = consider_records(query, choice, &exact);
	return err || choice->fit ? err : consider_records(query, choice, &loose);
}

static int search_fabric(struct query *query, struct choice *choice)
{
	struct discovery fabric;
	int err = discovery_run(&fabric, query, false);

	for (size_t i = 0; !err && i < fabric.node_count; i++) {
		const struct found_node *node = fabric.nodes[i];

		for (unsigned int number = 0; number <= node->port_count; number++) {
			struct candidate candidate = {
				.node_guid = node->guid,
				.port_guid = node->ports[number].guid,
				.description = node->description,
				.port = (uint8_t)number,
			};

			if (candidate.port_guid &&
			    route_to_port(&fabric, &node->ports[number], &candidate.to.route))
				consider(choice, &candidate);
		}
	}
	discovery_free(&fabric);
	return err;
}

int lookup_node(struct query *query, const struct wanted_node *wanted, struct destination *to)
{
	struct choice choice = { .wanted = wanted };
	bool walk = !admin_is_known(query);
	int err = walk ? 0 : search_sa(query, &choice);

	if (err == -ETIMEDOUT)
		log_warning("%s; walking the fabric instead", query->error.text);
	if (walk || err == -ETIMEDOUT)
		err = search_fabric(query, &choice);
	if (err)
		return err;

	if (!choice.fit && wanted->description)
		return query_fail(query, ENOENT, "found no node with the description \"%s\"",
				  wanted->description);
	if (!choice.fit)
		return query_fail(query, ENOENT,
				  "found no node or port with the GUID 0x%016" PRIx64,
				  wanted->guid);
	if (choice.ambiguous)
		return query_fail(query, EINVAL, "DEST fits %zu ports; choose one: %s%s",
				  choice.count, choice.names.text,
				  choice.count > LISTED_CANDIDATES ? ", ..." : "");
	*to = choice.best.to;
	return 0;
}
