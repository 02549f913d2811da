/* The way from one node to another and back, as the forwarding tables have it. */
#include <stdlib.h>

#include "commands.h"
#include "gsad/check/link.h"
#include "gsad/fabric/label.h"
#include "gsad/routes/graph.h"
#include "gsad/util/parse.h"
#include "source.h"

struct end {
	const struct fabric_port *port;
	uint16_t lid;
};

struct trace {
	struct fabric fabric;
	struct route_graph graph;
	struct end ends[2];
	bool adaptive; /* some switch on the way is */
};

static const struct {
	const char *name, *text;
} outcomes[] = {
	[ROUTE_ARRIVES] = { "arrives", "arrives" },
	[ROUTE_NO_ENTRY] = { "no_route", "has no route at " },
	[ROUTE_DEAD_PORT] = { "link_down", "meets a link that is not Active at " },
	[ROUTE_STRAYS] = { "wrong_host", "goes to the wrong host at " },
	[ROUTE_LOOPS] = { "loop", "turns into a forwarding loop at " },
	[ROUTE_UNKNOWN] = { "unknown", "cannot be followed beyond " },
};

static const struct fabric_port *first_with_lid(const struct fabric_node *node)
{
	fabric_for_each_end_port(port, node)
		if (port->lid)
			return port;
	return NULL;
}

static int find_end(struct query *query, const struct fabric *fabric, const char *name,
		    struct end *end)
{
	struct fabric_node *node;
	struct fabric_port *port;
	uint64_t lid;
	int err = fabric_find(fabric, name, &node, &port, &query->error);

	if (err)
		return err;
	end->port = port ? fabric_end_port(fabric, port) : first_with_lid(node);
	if (!end->port || !end->port->lid)
		return query_fail(query, ENOENT, "%s has no LID; is a manager running?",
				  port ? port_label(fabric, port).text : node_label(node).text);
	/* With an LMC, each of a port's LIDs has its own routes. */
	if (parse_number(name, LID_UNICAST_MAX, &lid) ||
	    lid - end->port->lid >= BIT(end->port->lmc))
		lid = end->port->lid;
	end->lid = (uint16_t)lid;
	return 0;
}

static void start_walk(struct route_walk *walk, const struct trace *trace, bool back)
{
	const struct end *to = &trace->ends[!back];

	route_walk_start(walk, &trace->graph, trace->ends[back].port, to->port, to->lid);
}

static int make_graph(struct query *query, struct trace *trace)
{
	route_graph_free(&trace->graph);
	return route_graph_init(&trace->graph, &trace->fabric) ? error_no_memory(&query->error) : 0;
}

/* The first node on either way that is not in @read, or NULL. */
static const struct fabric_node *first_unread(const struct trace *trace, const struct map *read)
{
	struct route_walk walk;

	for (int back = 0; back < 2; back++) {
		start_walk(&walk, trace, back);
		do
			if (!map_get(read, walk.exit->node))
				return fabric_node_of(&trace->fabric, walk.exit);
		while (route_walk_next(&walk));
	}
	return NULL;
}

/* All tables would take a thousand times more requests than those of the switches on the way. */
static int read_the_way(struct query *query, struct trace *trace)
{
	const struct fabric_node *node;
	struct map read = { 0 };
	int err = 0;

	while (!err && (node = first_unread(trace, &read))) {
		err = map_put(&read, node->index, trace) ? error_no_memory(&query->error) : 0;
		err = err ?: query_reread(query, &trace->fabric, node, PART_LFT | PART_COUNTERS);
		err = err ?: make_graph(query, trace);
	}
	map_clear(&read);
	return err;
}

/* The error counters that are not 0; null if none was read. */
static json_t *errors_json(const struct fabric_port *port)
{
	json_t *errors;

	if (!port || !port->counters)
		return json_null();
	errors = json_object();
	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++)
		if (counter_table[counter].cause != CAUSE_NONE && port->counters->values[counter])
			json_object_set_new(errors, counter_table[counter].name,
					    json_count(counts_shown(port->counters, counter)));
	return errors;
}

static json_t *name_json(const struct fabric *fabric, const struct fabric_port *port)
{
	return port ? json_text(node_label(fabric_node_of(fabric, port)).text, SIZE_MAX)
		    : json_null();
}

static json_t *hop_json(const struct fabric *fabric, const struct fabric_port *exit)
{
	const struct fabric_port *entry = fabric_peer(fabric, exit);
	const struct link_rate none = { 0 };

	return json_of(
		{ "from", name_json(fabric, exit) }, { "from_port", json_count(exit->number) },
		{ "to", name_json(fabric, entry) },
		{ "to_port", entry ? json_count(entry->number) : json_null() },
		{ "rate", json_link_rate(entry ? fabric_link_rate(fabric, exit) : none) },
		{ "best_rate", json_link_rate(entry ? fabric_link_best_rate(fabric, exit) : none) },
		{ "slow", json_boolean(entry && link_runs_slow(fabric, exit)) },
		{ "from_errors", errors_json(exit) }, { "to_errors", errors_json(entry) });
}

/* Leaves @walk at its end. */
static json_t *hops_json(struct trace *trace, struct route_walk *walk)
{
	json_t *hops = json_array();

	do {
		trace->adaptive |= fabric_node_of(&trace->fabric, walk->exit)->adaptive;
		if (walk->exit->number)
			json_array_append_new(hops, hop_json(&trace->fabric, walk->exit));
	} while (route_walk_next(walk));
	return hops;
}

static json_t *port_cell(const json_t *hop, const char *node, const char *port)
{
	if (!*json_string_at(hop, node))
		return json_null();
	return json_sprintf("%s:%lld", json_string_at(hop, node), json_integer_at(hop, port));
}

static json_t *errors_cell(const json_t *hop, const char *member)
{
	json_t *errors = json_object_get(hop, member), *count;
	json_t *cell = json_string(json_is_null(errors) ? "not read" : "none");
	const char *name, *before = "", *separator = "";

	json_object_foreach(errors, name, count) {
		json_t *longer = json_sprintf("%s%s%s %lld", before, separator, name,
					      json_integer_value(count));

		json_decref(cell);
		cell = longer;
		before = json_string_value(cell);
		separator = ", ";
	}
	return cell;
}

static json_t *hop_row(const json_t *hop)
{
	json_t *rate = json_true_at(hop, "slow")
			       ? json_sprintf("%s, not %s", json_string_at(hop, "rate"),
					      json_string_at(hop, "best_rate"))
			       : json_incref(json_object_get(hop, "rate"));

	return json_of({ "from", port_cell(hop, "from", "from_port") },
		       { "to", port_cell(hop, "to", "to_port") }, { "rate", rate },
		       { "from_errors", errors_cell(hop, "from_errors") },
		       { "to_errors", errors_cell(hop, "to_errors") });
}

static void print_way(const json_t *result, bool back)
{
	static const struct output_column columns[] = {
		{ .heading = "FROM", .key = "from" },
		{ .heading = "TO", .key = "to" },
		{ .heading = "RATE", .key = "rate" },
		{ .heading = "SENDER'S ERRORS", .key = "from_errors" },
		{ .heading = "RECEIVER'S ERRORS", .key = "to_errors" },
		{ 0 },
	};
	const json_t *hops = json_object_get(result, back ? "reverse" : "forward");
	json_t *rows = json_array();

	printf("%s%s\n", back ? "\n" : "",
	       json_string_at(result, back ? "reverse_text" : "forward_text"));
	for (size_t i = 0; i < json_array_size(hops); i++)
		json_array_append_new(rows, hop_row(json_array_get(hops, i)));
	if (json_array_size(rows))
		output_table(rows, columns);
	json_decref(rows);
}

static json_t *summary_json(const struct trace *trace, const struct route_walk *walk, bool back)
{
	const struct fabric *fabric = &trace->fabric;
	char text[4 * sizeof(struct label)];

	snprintf(text, sizeof(text), "The route from %s to %s (LID %u) %s%s",
		 port_label(fabric, trace->ends[back].port).text,
		 port_label(fabric, trace->ends[!back].port).text, walk->lid,
		 outcomes[walk->end].text,
		 walk->end == ROUTE_ARRIVES ? "" : port_label(fabric, walk->exit).text);
	return json_text(text, sizeof(text));
}

static json_t *trace_json(struct trace *trace)
{
	const struct fabric *fabric = &trace->fabric;
	struct route_walk there, back;
	json_t *forward, *reverse;

	start_walk(&there, trace, false);
	start_walk(&back, trace, true);
	forward = hops_json(trace, &there);
	reverse = hops_json(trace, &back);
	return json_of(
		{ "from", name_json(fabric, trace->ends[0].port) },
		{ "from_lid", json_count(trace->ends[0].lid) },
		{ "to", name_json(fabric, trace->ends[1].port) },
		{ "to_lid", json_count(trace->ends[1].lid) },
		{ "reachable",
		  json_boolean(there.end == ROUTE_ARRIVES && back.end == ROUTE_ARRIVES) },
		{ "adaptive", json_boolean(trace->adaptive) },
		{ "forward_outcome", json_string(outcomes[there.end].name) },
		{ "forward_text", summary_json(trace, &there, false) }, { "forward", forward },
		{ "reverse_outcome", json_string(outcomes[back.end].name) },
		{ "reverse_text", summary_json(trace, &back, true) }, { "reverse", reverse });
}

static int print(struct query *query, struct trace *trace)
{
	json_t *result = trace_json(trace);
	int status = json_true_at(result, "reachable") ? 0 : EXIT_FINDINGS;

	if (query_format(query) != OUTPUT_TEXT)
		return query_print(query, result) ?: status;
	print_way(result, false);
	print_way(result, true);
	if (trace->adaptive)
		puts("\nAdaptive routing is on, so packets may take other ways too.");
	json_decref(result);
	return status;
}

static int run(struct query *query)
{
	const char *file = cli_text(query->line, &option_from);
	struct trace trace = { 0 };
	int err = query_fabric(query, file, 0, &trace.fabric);

	if (!err && file)
		err = query_require_routes(query, &trace.fabric);
	for (int i = 0; !err && i < 2; i++)
		err = find_end(query, &trace.fabric, query->arguments[i], &trace.ends[i]);
	if (!err && trace.ends[0].port == trace.ends[1].port)
		err = query_fail(query, EINVAL, "FROM and TO are the same port");
	err = err ?: make_graph(query, &trace);
	if (!err && !file)
		err = read_the_way(query, &trace);
	err = err ?: print(query, &trace);
	route_graph_free(&trace.graph);
	fabric_free(&trace.fabric);
	return err;
}

const struct query_command ibquery_trace = {
	.cli = {
		.name = "trace",
		.arguments = "FROM TO",
		.summary = "show each hop between two nodes, both ways, with its rate and errors",
		.details = "FROM and TO are nodes, or NODE:PORT for one port of an adapter. The exit "
			   "status is 6 unless both routes arrive.",
		.example = "ibquery trace gpu01 gpu17\nibquery trace gpu01 store3:2 --from monday.gz",
		.options = CLI_OPTIONS(&option_from, &option_window),
	},
	.run = run,
};
