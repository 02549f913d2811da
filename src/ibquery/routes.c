/* The load that routes put on each tier, and what the loss of a node or a cable would cost. */
#include <stdlib.h>

#include "commands.h"
#include "gsad/fabric/label.h"
#include "gsad/routes/outage.h"
#include "gsad/routes/survey.h"
#include "gsad/util/hostlist.h"
#include "source.h"

#define MBPS_PER_GBPS 1000.0

static const struct cli_option option_without = {
	"without",
	.kind = CLI_TEXT,
	.value = "NODE",
	.help = "say who loses their path or bandwidth without this node, or NODE:PORT's cable",
};

struct routes {
	struct fabric fabric;
	struct tiers tiers;
	struct route_survey survey;
};

enum direction {
	UP,
	ACROSS,
	DOWN,
	DIRECTIONS
};

/* Of the links that leave one tier in one direction. */
struct load {
	uint64_t links, idle, least, most, total;
	const struct fabric_port *busiest;
};

/* Hosts are tier 0. Where there is no tree, all switches are tier 1. */
static uint32_t tier_of(const struct routes *routes, uint32_t node)
{
	return fabric_is_switch(&routes->fabric.nodes[node]) ? MAX(routes->tiers.level[node], 1)
							     : 0;
}

static bool carries_routes(const struct routes *routes, const struct fabric_port *port)
{
	const struct route_graph *graph = &routes->survey.graph;

	return route_joins_switches(graph, route_channel(graph, port)) ||
	       route_is_host_port(graph, port) ||
	       route_is_host_port(graph, fabric_peer(&routes->fabric, port));
}

static void add_load(const struct routes *routes, const struct fabric_port *port,
		     struct load *loads)
{
	uint32_t from = tier_of(routes, port->node), to = tier_of(routes, port->peer);
	struct load *load = &loads[from * DIRECTIONS + (to > from   ? UP
							: to < from ? DOWN
								    : ACROSS)];
	uint64_t count = route_use(&routes->survey, port)->routes;

	load->least = load->links++ ? MIN(load->least, count) : count;
	load->idle += !count;
	load->total += count;
	if (!load->busiest || count > load->most) {
		load->most = count;
		load->busiest = port;
	}
}

static json_t *label_json(struct label label)
{
	return json_text(label.text, sizeof(label.text));
}

static json_t *load_json(const struct routes *routes, const struct load *load, size_t index)
{
	static const char *const directions[] = { "up", "across", "down" };

	return json_of({ "tier", json_count(index / DIRECTIONS) },
		       { "direction", json_string(directions[index % DIRECTIONS]) },
		       { "links", json_count(load->links) }, { "idle", json_count(load->idle) },
		       { "min", json_count(load->least) },
		       { "mean", json_count((load->total + load->links / 2) / load->links) },
		       { "max", json_count(load->most) },
		       { "busiest", label_json(port_label(&routes->fabric, load->busiest)) });
}

static int add_tiers(const struct routes *routes, json_t *result)
{
	size_t count = (MAX(routes->tiers.count, 1) + 1) * DIRECTIONS;
	struct load *loads = calloc(count, sizeof(*loads));
	json_t *rows;

	if (!loads)
		return -ENOMEM;
	fabric_for_each_node(node, &routes->fabric)
		fabric_for_each_port(port, node)
			if (carries_routes(routes, port))
				add_load(routes, port, loads);
	json_object_set_new(result, "tiers", rows = json_array());
	for (size_t i = 0; i < count; i++)
		if (loads[i].links)
			json_array_append_new(rows, load_json(routes, &loads[i], i));
	free(loads);
	return 0;
}

static json_t *totals_json(const struct routes *routes)
{
	const struct route_survey *survey = &routes->survey;
	uint64_t unknown = survey->ends[ROUTE_UNKNOWN];

	return json_of(
		{ "host_ports", json_count(survey->host_ports) },
		{ "routes", json_count(survey->routes) },
		{ "failing", json_count(survey->routes - survey->ends[ROUTE_ARRIVES] - unknown) },
		{ "unknown", json_count(unknown) },
		{ "adaptive_switches", json_count(adaptive_switch_count(&routes->fabric)) });
}

static uint64_t routes_through(const struct routes *routes, const struct fabric_port *lost)
{
	const struct fabric_node *node = fabric_node_of(&routes->fabric, lost);
	uint64_t count = 0;

	if (lost->number)
		return routes_on_link(&routes->survey, lost);
	fabric_for_each_port(port, node)
		count += fabric_is_switch(node) ? route_use(&routes->survey, port)->routes
						: routes_on_link(&routes->survey, port);
	return count;
}

static json_t *hosts_json(const struct fabric *fabric, const struct outage_node *outage,
			  enum outage_loss loss)
{
	json_t *hosts = json_array();

	fabric_for_each_node(node, fabric)
		if (fabric_is_host(node) && outage[node->index].loss == loss)
			json_array_append_new(hosts, label_json(node_label(node)));
	return hosts;
}

static json_t *narrowed_json(const struct fabric *fabric, const struct outage_node *outage)
{
	json_t *rows = json_array();

	fabric_for_each_node(node, fabric) {
		const struct outage_node *at = &outage[node->index];

		if (at->links_left && at->links_left < at->links)
			json_array_append_new(
				rows,
				json_of({ "node", label_json(node_label(node)) },
					{ "links", json_count(at->links) },
					{ "links_left", json_count(at->links_left) },
					{ "gbps", json_real((double)at->mbps / MBPS_PER_GBPS) },
					{ "gbps_left",
					  json_real((double)at->mbps_left / MBPS_PER_GBPS) }));
	}
	return rows;
}

static int add_outage(const struct routes *routes, const struct fabric_port *lost, json_t *result)
{
	const struct fabric *fabric = &routes->fabric;
	struct outage_node *outage = outage_predict(fabric, &routes->tiers, lost);

	if (!outage)
		return -ENOMEM;
	json_merge(result,
		   json_of({ "without", label_json(link_label(fabric, lost)) },
			   { "interrupted", fabric->have & PART_LFT
						    ? json_count(routes_through(routes, lost))
						    : NULL },
			   { "lose_path", hosts_json(fabric, outage, LOSES_PATH) },
			   { "lose_bandwidth", hosts_json(fabric, outage, LOSES_BANDWIDTH) },
			   { "narrowed", narrowed_json(fabric, outage) }));
	free(outage);
	return 0;
}

static void print_load(const json_t *result)
{
	static const struct output_column columns[] = {
		{ .heading = "TIER", .key = "tier" },
		{ .heading = "DIRECTION", .key = "direction" },
		{ .heading = "LINKS", .key = "links" },
		{ .heading = "IDLE", .key = "idle" },
		{ .heading = "MIN", .key = "min" },
		{ .heading = "MEAN", .key = "mean" },
		{ .heading = "MAX", .key = "max" },
		{ .heading = "BUSIEST", .key = "busiest" },
		{ 0 },
	};

	printf("%lld routes among %lld host ports", json_integer_at(result, "routes"),
	       json_integer_at(result, "host_ports"));
	if (json_integer_at(result, "failing"))
		printf("; %lld fail, and ibquery check says why",
		       json_integer_at(result, "failing"));
	if (json_integer_at(result, "unknown"))
		printf("; %lld cannot be followed to their end",
		       json_integer_at(result, "unknown"));
	puts(".");
	if (json_integer_at(result, "adaptive_switches"))
		puts("Adaptive routing is on, so traffic spreads more evenly than these tables show.");
	if (!json_integer_at(result, "routes"))
		return;
	puts("\nRoutes on each link (hosts are tier 0):");
	output_table(json_object_get(result, "tiers"), columns);
}

/* Prints the @count names in @list from @first on, which may be those of its objects' nodes. */
static int print_names(const json_t *list, size_t first, size_t count)
{
	const char **names = calloc(count + 1, sizeof(*names));

	if (!names)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		const json_t *item = json_array_get(list, first + i);

		names[i] = json_string_value(item) ?: json_string_at(item, "node");
	}
	hostlist_print(stdout, names, count);
	putchar('\n');
	free(names);
	return 0;
}

static int print_losers(const json_t *hosts, const char *what)
{
	size_t count = json_array_size(hosts);

	if (!count) {
		printf("  No host loses %s.\n", what);
		return 0;
	}
	printf("  %zu %s %s: ", count, count == 1 ? "host loses" : "hosts lose", what);
	return print_names(hosts, 0, count);
}

static bool narrows_alike(const json_t *a, const json_t *b)
{
	static const char *const figures[] = { "links", "links_left", "gbps", "gbps_left" };

	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		if (!json_equal(json_object_get(a, figures[i]), json_object_get(b, figures[i])))
			return false;
	return true;
}

static int print_narrowed(const json_t *rows)
{
	int err = 0;

	for (size_t first = 0, end; !err && first < json_array_size(rows); first = end) {
		const json_t *row = json_array_get(rows, first);

		end = first + 1;
		while (narrows_alike(row, json_array_get(rows, end)))
			end++;
		printf("  %lld of %lld links, and %g of %g Gb/s, are left to: ",
		       json_integer_at(row, "links_left"), json_integer_at(row, "links"),
		       json_real_value(json_object_get(row, "gbps_left")),
		       json_real_value(json_object_get(row, "gbps")));
		err = print_names(rows, first, end - first);
	}
	return err;
}

static int print_text(const json_t *result)
{
	bool routed = json_object_get(result, "tiers");

	if (routed)
		print_load(result);
	if (!json_object_get(result, "without"))
		return 0;
	printf("%sWithout %s:\n", routed ? "\n" : "", json_string_at(result, "without"));
	if (routed)
		printf("  %lld routes fail until the manager has made new ones.\n",
		       json_integer_at(result, "interrupted"));
	return print_losers(json_object_get(result, "lose_path"), "all paths")
		       ?: print_losers(json_object_get(result, "lose_bandwidth"), "bandwidth")
		       ?: print_narrowed(json_object_get(result, "narrowed"));
}

/* Fails only for lack of memory. */
static int report(struct query *query, struct routes *routes, const struct fabric_port *lost)
{
	json_t *result = json_object();
	int err = tiers_find(&routes->tiers, &routes->fabric);

	if (!err && routes->fabric.have & PART_LFT)
		err = route_survey_make(&routes->survey, &routes->fabric, NULL)
			      ?: add_tiers(routes, json_merge(result, totals_json(routes)));
	if (!err && lost)
		err = add_outage(routes, lost, result);
	if (!err)
		err = query_format(query) == OUTPUT_TEXT ? print_text(result)
							 : query_print(query, json_incref(result));
	json_decref(result);
	return err ? error_no_memory(&query->error) : 0;
}

/* A whole node is its port 0. */
static int find_lost(struct query *query, const struct fabric *fabric, struct fabric_port **lost)
{
	struct fabric_node *node;
	int err = fabric_find(fabric, cli_text(query->line, &option_without), &node, lost,
			      &query->error);

	if (err)
		return err;
	if (!*lost)
		*lost = node->ports;
	if ((*lost)->number && !(*lost)->peer_port)
		return query_fail(query, ENOENT, "%s has no link", port_label(fabric, *lost).text);
	return 0;
}

static int run(struct query *query)
{
	struct fabric_port *lost = NULL;
	struct routes routes = { 0 };
	int err =
		query_fabric(query, cli_text(query->line, &option_from), PART_LFT, &routes.fabric);

	if (!err)
		err = cli_given(query->line, &option_without)
			      ? find_lost(query, &routes.fabric, &lost)
			      : query_require_routes(query, &routes.fabric);
	err = err ?: report(query, &routes, lost);
	route_survey_free(&routes.survey);
	tiers_free(&routes.tiers);
	fabric_free(&routes.fabric);
	return err;
}

const struct query_command ibquery_routes = {
	.cli = {
		.name = "routes",
		.summary = "show how routes load each tier, or what a node or a cable is needed for",
		.details = "A route is one host port's way to one LID of another. The figures come from "
			   "the forwarding tables, and not from traffic.",
		.example = "ibquery routes\nibquery routes --without spine3\n"
			   "ibquery routes --without leaf2:19 --from monday.gz",
		.options = CLI_OPTIONS(&option_without, &option_from, &option_window),
	},
	.run = run,
};
