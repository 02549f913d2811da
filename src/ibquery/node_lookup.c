#include "node_lookup.h"

#include <inttypes.h>
#include <stdlib.h>

#include "gsad/io/log.h"
#include "gsad/node/name.h"
#include "sa_ask.h"
#include "source.h"

struct choice {
	const struct wanted_node *wanted;
	struct name_search search;
	struct destination to;
	uint8_t port;
};

/*
 * A port's GUID names that port.
 * Otherwise the wanted port of the node is best, or else its first.
 */
static void consider(struct choice *choice, const struct name_candidate *candidate,
		     const struct destination *to)
{
	const struct name_search *search = &choice->search;
	int wanted = choice->wanted->port;
	bool better = name_search_offer(&choice->search, candidate);

	if (!better && search->count && candidate->node == search->found.node &&
	    !search->names_port)
		better = candidate->port_guid == choice->wanted->guid ||
			 candidate->port == wanted ||
			 (choice->port != wanted && candidate->port < choice->port);
	if (better) {
		choice->to = *to;
		choice->port = candidate->port;
	}
}

static int consider_records(struct query *query, struct choice *choice,
			    const struct sa_query *question)
{
	struct records records;
	int err = sa_ask(query, question, &records);

	for (size_t i = 0; i < records.count; i++) {
		const uint8_t *record = record_at(&records, i);
		const struct destination to = { .lid = node_record_lid(record) };
		const struct name_candidate candidate = {
			.node = node_record_node_guid(record),
			.node_guid = node_record_node_guid(record),
			.port_guid = node_record_port_guid(record),
			.description = (const char *)node_record_description(record),
			.name = name_map_name(&query->names, node_record_node_guid(record)),
			.port = node_record_local_port(record),
		};

		if (lid_is_unicast(to.lid))
			consider(choice, &candidate, &to);
	}
	free(records.data);
	return err;
}

/* The exact question comes first, since the loose one may cost the SA its whole table. */
static int search_sa(struct query *query, struct choice *choice)
{
	const struct wanted_node *wanted = choice->wanted;
	char description[NODE_DESCRIPTION_SIZE + 1] = "";
	uint64_t guid = 0;
	size_t named =
		wanted->description ? name_map_find(&query->names, wanted->description, &guid) : 0;
	struct sa_query exact, loose;
	int err;

	sa_query_all(&exact, sa_record_type_of(UMAD_SA_ATTR_NODE_REC));
	loose = exact;
	if (named == 1) {
		sa_query_set(&exact, node_record, node_guid, guid);
	} else if (wanted->description) {
		snprintf(description, sizeof(description), "%s", wanted->description);
		sa_query_set(&exact, node_record, description, description);
	} else {
		sa_query_set(&exact, node_record, port_guid, wanted->guid);
		sa_query_set(&loose, node_record, node_guid, wanted->guid);
	}
	err = named > 1 ? 0 : consider_records(query, choice, &exact);
	return err || choice->search.count ? err : consider_records(query, choice, &loose);
}

static void consider_node(struct choice *choice, const struct fabric *fabric,
			  const struct fabric_node *node)
{
	fabric_for_each_end_port(port, node) {
		const struct name_candidate candidate = fabric_candidate(fabric, port);
		struct destination to = { 0 };

		if (fabric_path_to(fabric, port, &to.route))
			consider(choice, &candidate, &to);
	}
}

static int search_fabric(struct query *query, struct choice *choice)
{
	struct fabric fabric;
	int err = query_fabric(query, NULL, 0, &fabric);

	fabric_for_each_node(node, &fabric)
		if (!err)
			consider_node(choice, &fabric, node);
	fabric_free(&fabric);
	return err;
}

int lookup_node(struct query *query, const struct wanted_node *wanted, struct destination *to)
{
	char guid[sizeof("0x0123456789abcdef")];
	struct choice choice = { .wanted = wanted };
	bool walk = !sa_is_known(query);
	int err;

	snprintf(guid, sizeof(guid), "0x%016" PRIx64, wanted->guid);
	name_search_start(&choice.search, wanted->description ?: guid, NAME_NODE);
	err = walk ? 0 : search_sa(query, &choice);
	if (err == -ETIMEDOUT)
		log_warning("%s; walking the fabric instead", query->error.text);
	if (walk || err == -ETIMEDOUT)
		err = search_fabric(query, &choice);
	if (!err)
		err = name_search_finish_on_fabric(&choice.search, &query->error);
	*to = choice.to;
	return err;
}
