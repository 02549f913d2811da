#include <stdlib.h>

#include "commands.h"
#include "destination.h"
#include "gsad/health/answer.h"
#include "gsad/io/log.h"
#include "gsad/node/name.h"
#include "gsad/util/array.h"
#include "roll_call.h"
#include "sa_ask.h"
#include "source.h"

#define NAMES_IN_A_LINE 8

static const struct cli_option option_all = { "all", .help = "ask every host of the fabric" };

static const struct {
	const char *name;    /* in JSON */
	const char *summary; /* after a count */
	const char *finding;
} statuses[NODE_STATUSES] = {
	[STATUS_DEAD] = { "dead", "dead",
			  "no answer: the node is dead, or its link loses all packets" },
	[STATUS_UNREACHABLE] = { "unreachable", "unreachable",
				 "alive, but no answer from gsad: it hangs, is in another partition, or its port is not Active" },
	[STATUS_NO_GSAD] = { "no_gsad", "without gsad", NULL },
	[STATUS_ANSWERED] = { "answered", "with findings", NULL },
};

struct hosts {
	struct called_node *nodes;
	size_t count;
};

static int enlist(struct query *query, struct hosts *hosts, uint64_t guid, uint16_t lid,
		  const char *description)
{
	struct called_node *node = array_append(hosts->nodes, hosts->count);

	if (!node)
		return error_no_memory(&query->error);
	node->guid = guid;
	node->name = name_map_name(&query->names, guid);
	node->lid = lid_is_unicast(lid) ? lid : 0;
	node->status = node->lid || !guid ? STATUS_DEAD : STATUS_UNREACHABLE;
	snprintf(node->description, sizeof(node->description), "%.*s", NODE_DESCRIPTION_SIZE,
		 description);
	return 0;
}

/* Unlike a walk, the SA knows the names of nodes that have just fallen silent. */
static int list_from_sa(struct query *query, struct hosts *hosts)
{
	struct sa_query question;
	struct records records;
	int err;

	sa_query_all(&question, sa_record_type_of(UMAD_SA_ATTR_NODE_REC));
	sa_query_set(&question, node_record, node_type, NODE_ADAPTER);
	err = sa_ask(query, &question, &records);
	for (size_t i = 0; !err && i < records.count; i++) {
		const uint8_t *record = record_at(&records, i);

		err = enlist(query, hosts, node_record_node_guid(record), node_record_lid(record),
			     (const char *)node_record_description(record));
	}
	free(records.data);
	return err;
}

static int enlist_silent(struct query *query, struct hosts *hosts, const struct fabric *fabric,
			 const struct fabric_gap *gap)
{
	int err = enlist(query, hosts, 0, 0, "");

	if (!err)
		snprintf(hosts->nodes[hosts->count - 1].description,
			 sizeof(hosts->nodes->description), "(behind %.*s:%u)",
			 NODE_DESCRIPTION_SIZE, fabric_node_name(&fabric->nodes[gap->node]),
			 gap->port);
	return err;
}

static int list_from_walk(struct query *query, struct hosts *hosts)
{
	struct fabric fabric = { 0 };
	int err = query_fabric(query, NULL, 0, &fabric);

	fabric_for_each_node(node, &fabric)
		fabric_for_each_end_port(port, node)
			if (!err && node->type == NODE_ADAPTER && port->state > PORT_DOWN)
				err = enlist(query, hosts, node->guid,
					     port->state == PORT_ACTIVE ? port->lid : 0,
					     node->description);
	for (uint32_t i = 0; !err && i < fabric.gap_count; i++)
		if (fabric.gaps[i].part == PART_NODE_INFO && fabric.gaps[i].reason == GAP_NO_ANSWER)
			err = enlist_silent(query, hosts, &fabric, &fabric.gaps[i]);
	fabric_free(&fabric);
	return err;
}

/* By name, as people count; and of an adapter's ports, one with a LID first. */
static int compare_nodes(const void *first, const void *second)
{
	const struct called_node *a = first, *b = second;
	int order = strverscmp(a->description, b->description);

	if (!order)
		order = (a->guid > b->guid) - (a->guid < b->guid);
	return order ?: (uint16_t)(a->lid - 1) - (uint16_t)(b->lid - 1);
}

static void keep_one_port_each(struct hosts *hosts)
{
	size_t kept = 0;

	if (hosts->count)
		qsort(hosts->nodes, hosts->count, sizeof(*hosts->nodes), compare_nodes);
	for (size_t i = 0; i < hosts->count; i++)
		if (!kept || !hosts->nodes[i].guid ||
		    hosts->nodes[i].guid != hosts->nodes[kept - 1].guid)
			hosts->nodes[kept++] = hosts->nodes[i];
	hosts->count = kept;
}

static int list_all(struct query *query, struct hosts *hosts)
{
	int err = query_open(query);
	bool walk = !err && !sa_is_known(query);

	if (!err && !walk)
		err = list_from_sa(query, hosts);
	if (err == -ETIMEDOUT || err == -EREMOTEIO) {
		log_warning("%s; walking the fabric instead", query->error.text);
		walk = true;
	}
	if (walk)
		err = list_from_walk(query, hosts);
	keep_one_port_each(hosts);
	return err;
}

/* For a name that fits several nodes, which stays refused unless they are one host's adapters. */
static int list_host(struct query *query, const char *name, struct hosts *hosts)
{
	const struct error refusal = query->error;
	char host[NODE_DESCRIPTION_SIZE + 1];
	int err = list_all(query, hosts);
	size_t kept = 0;

	if (err)
		return err;
	for (const struct called_node *node = hosts->nodes; node < hosts->nodes + hosts->count;
	     node++)
		if (!name_is_factory(node->description) &&
		    !strcasecmp(node_short_name(node->description, host), name))
			hosts->nodes[kept++] = *node;
	hosts->count = kept;
	return kept ? 0 : query_fail(query, ENOTUNIQ, "%s", refusal.text);
}

/* Worth one try, and no failure: the node may be dead, or have an M_Key. */
static const uint8_t *try_attribute(struct query *query, const struct destination *to,
				    uint16_t attribute, uint8_t response[static MAD_SIZE])
{
	struct transaction request;

	smp_prepare(query, &request, to, attribute, 0);
	request.policy.attempts = 1;
	if (query_exchange(query, &request, response) || response_status(response))
		return NULL;
	return response + offsetof(struct umad_smp, data);
}

static int list_one(struct query *query, const char *text, struct hosts *hosts)
{
	const uint8_t *info, *description = NULL;
	uint8_t response[MAD_SIZE];
	struct destination to;
	uint64_t guid = 0;
	int err = resolve_destination(query, text, NO_PORT, &to) ?: resolve_lid(query, &to);

	if (err == -ENOTUNIQ)
		return list_host(query, text, hosts);
	if (err)
		return err;
	info = try_attribute(query, &to, UMAD_SM_ATTR_NODE_INFO, response);
	if (info) {
		guid = node_info_node_guid(info);
		description = try_attribute(query, &to, UMAD_SM_ATTR_NODE_DESC, response);
	}
	return enlist(query, hosts, guid, to.lid, description ? (const char *)description : text);
}

static void add_silence(struct called_node *node)
{
	if (statuses[node->status].finding)
		node->findings =
			json_pack("[{s:n, s:s, s:s, s:s, s:s}]", "port", "check", "silent",
				  "severity", severity_name(SEVERITY_ERROR), "blame",
				  blame_name(BLAME_LOCAL), "text", statuses[node->status].finding);
}

static json_t *node_json(const void *nodes, size_t index)
{
	const struct called_node *node = (const struct called_node *)nodes + index;
	bool answered = node->status == STATUS_ANSWERED;

	return json_of({ "description", json_text(node->description, sizeof(node->description)) },
		       { "guid", node->guid ? json_identifier(node->guid) : json_null() },
		       { "lid", node->lid ? json_count(node->lid) : json_null() },
		       { "answered", json_boolean(answered) },
		       { "status", json_string(statuses[node->status].name) },
		       { "host", answered ? json_identifier(node->host) : json_null() },
		       { "findings", node->findings ? json_incref(node->findings) : json_array() });
}

static void print_name(const struct called_node *node, const char *after)
{
	json_t *name = json_text(node->name ?: node->description, SIZE_MAX);

	printf("%s%s", json_string_value(name) ?: "", after);
	json_decref(name);
}

/* What the fabric does to all nodes alike is said once. @shared counts them by their text. */
static void print_findings(const struct called_node *node, json_t *shared)
{
	const json_t *finding;
	size_t i;

	json_array_foreach(node->findings, i, finding) {
		const char *text = json_string_at(finding, "text");
		long long times = json_integer_at(shared, text);

		if (!strcmp(json_string_at(finding, "blame"), blame_name(BLAME_FABRIC)))
			json_object_set_new(shared, text, json_integer(times + 1));
		if (times)
			continue;
		print_name(node, ": ");
		health_print_finding(finding);
	}
}

/* Each adapter of a machine gives the findings of all. */
static int print_hosts(const struct hosts *hosts)
{
	json_t *shared = json_object(), *times;
	struct map printed = { 0 };
	const char *text;
	int err = 0;

	for (size_t i = 0; i < hosts->count && !err; i++) {
		struct called_node *node = &hosts->nodes[i];

		if (!node->findings || (node->host && map_get(&printed, node->host)))
			continue;
		print_findings(node, shared);
		err = node->host ? map_put(&printed, node->host, node) : 0;
	}
	json_object_foreach(shared, text, times)
		if (json_integer_value(times) > 1)
			printf("and %lld more ports: %s\n", json_integer_value(times) - 1, text);
	json_decref(shared);
	map_clear(&printed);
	return err;
}

static void print_without_gsad(const struct hosts *hosts, size_t count)
{
	size_t named = 0;

	for (size_t i = 0; i < hosts->count && named < NAMES_IN_A_LINE; i++)
		if (hosts->nodes[i].status == STATUS_NO_GSAD)
			print_name(&hosts->nodes[i],
				   ++named < MIN(count, NAMES_IN_A_LINE) ? ", " : "");
	if (count > named)
		printf(" and %zu more", count - named);
	if (count)
		puts(": alive, but no gsad answers there");
}

struct tally {
	size_t healthy;
	size_t others[NODE_STATUSES];
};

static int print_text(const struct hosts *hosts, const struct tally *tally)
{
	int err = print_hosts(hosts);

	print_without_gsad(hosts, tally->others[STATUS_NO_GSAD]);
	printf("%zu node%s: %zu healthy", hosts->count, hosts->count == 1 ? "" : "s",
	       tally->healthy);
	for (size_t status = NODE_STATUSES; status--;)
		if (tally->others[status])
			printf(", %zu %s", tally->others[status], statuses[status].summary);
	putchar('\n');
	return err;
}

static int report(struct query *query, struct hosts *hosts)
{
	const struct output_list list = { "nodes", hosts->count, node_json, hosts->nodes };
	struct tally tally = { 0 };
	size_t bad;

	for (struct called_node *node = hosts->nodes; node < hosts->nodes + hosts->count; node++) {
		add_silence(node);
		if (node->status == STATUS_ANSWERED && !node->findings)
			tally.healthy++;
		else
			tally.others[node->status]++;
	}
	bad = hosts->count - tally.healthy - tally.others[STATUS_NO_GSAD];
	if (query_format(query) != OUTPUT_TEXT)
		output_lists(query_format(query),
			     json_of({ "healthy", json_boolean(!bad && tally.healthy) }), &list, 1);
	else if (print_text(hosts, &tally))
		return error_no_memory(&query->error);
	if (bad)
		return EXIT_FINDINGS;
	return tally.healthy ? 0 : query_fail(query, EREMOTEIO, "no node that was asked runs gsad");
}

static int run(struct query *query)
{
	const char *destination = query->arguments[0];
	struct hosts hosts = { 0 };
	int err;

	if (!destination == !cli_given(query->line, &option_all))
		return query_fail(query, EINVAL, "health takes either DEST or --all");
	err = destination ? list_one(query, destination, &hosts) : list_all(query, &hosts);
	err = err ?: roll_call(query, hosts.nodes, hosts.count) ?: report(query, &hosts);
	for (size_t i = 0; i < hosts.count; i++)
		json_decref(hosts.nodes[i].findings);
	free(hosts.nodes);
	return err;
}

const struct query_command ibquery_health = {
	.cli = {
		.name = "health",
		.arguments = "[DEST]",
		.summary = "ask the gsad of one node, or of all, for its findings",
		.details = "It asks over the fabric, so it works while Ethernet is down. A node that "
			"runs no gsad is told apart from a dead one. A host's name stands for all "
			"its adapters. The list of all hosts comes from the SA or, if none "
			"answers, from a walk.\n"
			"The exit status is 6 if a node has a finding or is silent, and 4 if no "
			"node that was asked runs gsad.",
		.example = "ibquery health node17\n"
			   "ibquery health --all",
		.options = CLI_OPTIONS(&option_all),
	},
	.run = run,
};
