/* The commands that ask the SA: path, sa and mcast. */
#include <arpa/inet.h>
#include <stdlib.h>

#include "admin.h"
#include "commands.h"
#include "gsad/wire/static_rate.h"
#include "output.h"
#include "resolve.h"

/* For a group that a join creates: what IPoIB's groups have under OpenSM. */
#define DEFAULT_GROUP_QKEY 0x0b1b
#define FIELD_NAME_SIZE 64

static json_t *rate_json(const struct query *query, uint8_t code)
{
	uint8_t path[PATH_RECORD_SIZE] = { 0 };

	path_record_set_rate(path, code);
	return field_json(&path_record_layout.fields[path_record_index_rate], path,
			  query->options[OPTION_NUMERIC].given ? LAYOUT_NUMERIC : LAYOUT_PLAIN);
}

static json_t *static_rate_json(const struct query *query, const struct rate_adapter *adapter,
				uint8_t path)
{
	uint8_t port = link_rate_code(query->link->rate);
	unsigned int delay = static_rate_delay(port, path);
	uint8_t step = adapter ? static_rate_step(adapter, port, path) : 0;
	uint8_t rate = delay ? path : port;

	if (adapter)
		rate = step ? static_rate_of_step(adapter, port, step) : port;
	return json_pack("{sososiss?so}", "port_rate", rate_json(query, port), "static_rate",
			 rate_json(query, rate), "inter_packet_delay", delay, "adapter",
			 adapter ? adapter->name : NULL, "adapter_step",
			 adapter ? json_integer(step) : json_null());
}

int command_path(struct query *query)
{
	const char *kind = query->options[OPTION_RATE_ADAPTER].text;
	const struct rate_adapter *adapter = kind ? rate_adapter_find(kind) : NULL;
	uint8_t path[PATH_RECORD_SIZE];
	int err;

	if (kind && !adapter) {
		error_format(&query->error, "--adapter does not know \"%s\"; it takes", kind);
		for (adapter = rate_adapters; adapter->name; adapter++)
			error_format(&query->error, "%s %s", query->error.text, adapter->name);
		return -EINVAL;
	}
	err = resolve_path(query, query->arguments[0], 0, path);
	if (err)
		return err;
	return output_result(
		query, with_members(output_fields(query, &path_record_layout, path),
				    static_rate_json(query, adapter, path_record_rate(path))));
}

static int refuse_field(struct query *query, const struct sa_record_type *type, const char *name)
{
	const struct layout *layout = type->layout;

	error_format(&query->error, "%s has no field \"%s\" to match on; it has", type->name, name);
	for (const struct field *field = layout->fields; field < layout->fields + layout->count;
	     field++)
		if (field->format != FIELD_RESERVED && sa_component(layout, field))
			error_format(&query->error, "%s %s", query->error.text, field->name);
	return -EINVAL;
}

/* A value without its selector would mean "greater than" to some SAs. */
static void select_exactly(const struct layout *layout, const struct field *field,
			   struct sa_query *question)
{
	char name[FIELD_NAME_SIZE];
	const struct field *selector;

	snprintf(name, sizeof(name), "%s_selector", field->name);
	selector = layout_find(layout, name);
	if (!selector || question->mask & sa_component(layout, selector))
		return;
	field_set(selector, question->record, UMAD_SA_SELECTOR_EXACTLY);
	question->mask |= sa_component(layout, selector);
}

static int add_component(struct query *query, const struct sa_record_type *type, const char *word,
			 struct sa_query *question)
{
	const char *equals = strchr(word, '=');
	const struct field *field;
	char name[FIELD_NAME_SIZE];
	int err;

	if (!equals)
		return query_fail(query, EINVAL, "\"%s\" is not FIELD=VALUE", word);
	snprintf(name, sizeof(name), "%.*s", (int)(equals - word), word);
	field = layout_find(type->layout, name);
	if (!field || !sa_component(type->layout, field))
		return refuse_field(query, type, name);

	err = field_parse(field, equals + 1, question->record);
	if (err == -ERANGE)
		return query_fail(query, EINVAL, "the value does not fit the %u bits of %s",
				  field->width, field->name);
	/* The value is not repeated, since a mistyped key is still mostly the key. */
	if (err)
		return query_fail(query, EINVAL,
				  "cannot read the value of %s; write it as it is printed",
				  field->name);
	question->mask |= sa_component(type->layout, field);
	select_exactly(type->layout, field, question);
	return 0;
}

static int add_components(struct query *query, const struct sa_record_type *type,
			  char *const *words, struct sa_query *question)
{
	int err = 0;

	while (!err && *words)
		err = add_component(query, type, *words++, question);
	return err;
}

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

	return output_fields(listing->query, listing->type->layout,
			     record_at(&listing->records, index));
}

int command_sa(struct query *query)
{
	const struct sa_record_type *type = sa_record_type_find(query->arguments[0]);
	struct listing listing = { .query = query, .type = type };
	struct output_list list = { "records", 0, record_row, &listing };
	struct sa_query question;
	int err;

	if (!type)
		return refuse_type(query, query->arguments[0]);
	sa_query_all(&question, type);
	err = add_components(query, type, query->arguments + 1, &question);
	if (!err)
		err = query_open(query);
	if (!err)
		err = admin_ask(query, &question, &listing.records);
	if (err == -EREMOTEIO && type->attribute == UMAD_SA_ATTR_PKEY_TABLE_REC &&
	    !query->sa.sm_key)
		error_format(&query->error, "%s; it takes the SM_Key (--smkey)", query->error.text);
	if (err)
		return err;

	list.count = listing.records.count;
	err = output_lists(
		query, json_pack("{ssso}", "record", type->name, "count", json_count(list.count)),
		&list, 1);
	free(listing.records.data);
	return err;
}

static int read_membership(struct query *query, struct sa_query *question)
{
	return add_components(query, sa_record_type_of(UMAD_SA_ATTR_MCMEMBER_REC),
			      query->arguments + 2, question);
}

static int change_membership(struct query *query, bool join, const uint8_t mgid[static GID_SIZE],
			     bool create, struct records *records)
{
	struct sa_query question;
	int err;

	*records = (struct records){ 0 };
	sa_query_join(&question, query->local, mgid, UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER);
	if (create)
		sa_query_allow_create(&question, DEFAULT_GROUP_QKEY, PKEY_DEFAULT);
	if (!join)
		sa_query_undo(&question);
	err = read_membership(query, &question);
	return err ? err : admin_ask(query, &question, records);
}

int command_mcast(struct query *query)
{
	const char *verb = query->arguments[0], *group = query->arguments[1];
	bool join = !strcmp(verb, "join");
	uint8_t mgid[GID_SIZE];
	struct records records;
	int err;

	if (!join && strcmp(verb, "leave") != 0)
		return query_fail(query, EINVAL, "mcast takes join or leave, not \"%s\"", verb);
	if (inet_pton(AF_INET6, group, mgid) != 1 ||
	    !(gid_is_multicast(mgid) || (join && gid_is_zero(mgid))))
		return query_fail(query, EINVAL, "\"%s\" is no MGID, such as ff12:401b:ffff::1",
				  group);
	/* Bad usage is told even where there is no port. */
	err = read_membership(query, &(struct sa_query){ 0 });
	if (!err)
		err = query_open(query);
	if (err)
		return err;

	/* A group that exists has settings of its own, which ours must not contradict. */
	err = change_membership(query, join, mgid, gid_is_zero(mgid), &records);
	if (join && records.status == SA_INSUFFICIENT)
		err = change_membership(query, join, mgid, true, &records);
	if (err == -EREMOTEIO && !join && records.status == SA_INVALID)
		error_format(&query->error, "%s; is this port a member?", query->error.text);
	if (!err && !records.count)
		err = query_fail(query, ENOENT, "the SA has no such group or member");
	if (!err)
		err = output_result(query,
				    output_fields(query, &member_record_layout, records.data));
	free(records.data);
	return err;
}
