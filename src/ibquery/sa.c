#include <stdlib.h>

#include "commands.h"
#include "sa_ask.h"
#include "sa_fields.h"

static int refuse_type(struct query *query, const char *name)
{
	error_format(&query->error, "there is no record \"%s\"; there are", name);
	for (const struct sa_record_type *type = sa_record_types; type->name; type++)
		error_format(&query->error, "%s %s", query->error.text, type->short_name);
	return -EINVAL;
}

struct listing {
	const struct query *query;
	const struct sa_record_type *type;
	struct records records;
};

static json_t *record_row(const void *context, size_t index)
{
	const struct listing *listing = context;
	const struct query *query = listing->query;
	const uint8_t *record = record_at(&listing->records, index);
	json_t *row = query_fields(query, listing->type->layout, record);

	if (listing->type->attribute == UMAD_SA_ATTR_NODE_REC && query->names.count)
		json_object_set_new(row, "name",
				    query_name(query, node_record_node_guid(record))
					    ?: json_null());
	return row;
}

static int run(struct query *query)
{
	const struct sa_record_type *type = sa_record_type_find(query->arguments[0]);
	struct listing listing = { .query = query, .type = type };
	struct output_list list = { "records", 0, record_row, &listing };
	struct sa_query question;
	int err;

	if (!type)
		return refuse_type(query, query->arguments[0]);
	sa_query_all(&question, type);
	err = sa_fields_parse(query, type, query->arguments + 1, &question);
	if (!err)
		err = query_open(query);
	if (!err)
		err = sa_ask(query, &question, &listing.records);
	if (err == -EREMOTEIO && type->attribute == UMAD_SA_ATTR_PKEY_TABLE_REC &&
	    !query->sa.sm_key)
		error_format(&query->error, "%s; it takes the SM_Key (--smkey)", query->error.text);
	if (err)
		return err;

	list.count = listing.records.count;
	output_lists(
		query_format(query),
		json_of({ "record", json_string(type->name) }, { "count", json_count(list.count) }),
		&list, 1);
	free(listing.records.data);
	return 0;
}

const struct query_command ibquery_sa = {
	.cli = {
		.name = "sa",
		.arguments = "RECORD [FIELD=VALUE...]",
		.summary = "show the SA's records that match",
		.details = "RECORD is node, portinfo, switchinfo, link, path, mcmember, service, "
			"sminfo, informinfo, guidinfo, pkeys, sl2vl, vlarb, lft, mft or "
			"classportinfo, or saquery's name for it. Write fields and values as they "
			"are printed.",
		.example = "ibquery sa node node_type=switch\n"
			"ibquery sa path slid=1 rate=40 rate_selector=greater",
	},
	.run = run,
};
