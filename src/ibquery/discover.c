#include <inttypes.h>

#include "commands.h"
#include "gsad/formats/write.h"
#include "gsad/io/log.h"
#include "gsad/util/escape.h"
#include "source.h"

/* In the order of the option's words. */
enum format {
	FORMAT_TOPOLOGY,
	FORMAT_PLAN,
	FORMAT_SLURM,
	FORMAT_DOT,
	FORMAT_JSON,
};

static const struct cli_option option_format = {
	"format",
	.kind = CLI_CHOICE,
	.value = "topology|plan|slurm|dot|json",
	.help = "what to print (default: topology)",
};

static const struct cli_option option_counters = {
	"counters",
	.help = "also read the counters of each port",
};

static const struct cli_option option_dot = {
	"dot",
	.help = "the same as --format dot",
};

static int choose_format(struct query *query, enum format *format)
{
	bool json = cli_given(query->line, &option_json), dot = cli_given(query->line, &option_dot);
	enum format named = (enum format)cli_number(query->line, &option_format);

	*format = json ? FORMAT_JSON : dot ? FORMAT_DOT : named;
	if (json && dot)
		return query_fail(query, EINVAL, "--json and --dot exclude one another");
	if (cli_given(query->line, &option_format) && named != *format)
		return query_fail(query, EINVAL, "--%s and --format %s exclude one another",
				  json ? "json" : "dot", cli_text(query->line, &option_format));
	return 0;
}

static int print(const struct fabric *fabric, enum format format)
{
	switch (format) {
	case FORMAT_PLAN:
		return cabling_write(fabric);
	case FORMAT_SLURM:
		return slurm_write(fabric);
	case FORMAT_DOT:
		return dot_write(fabric);
	case FORMAT_JSON:
		return json_write(fabric);
	default:
		topology_write(fabric);
		return 0;
	}
}

static void warn_of_twins(const struct fabric *fabric)
{
	char name[ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)];

	fabric_for_each_node(node, fabric)
		if (fabric_node_by_guid(fabric, node->guid) != node)
			log_warning("\"%s\" has a GUID that another node has too: 0x%016" PRIx64,
				    escape_text(name, sizeof(name), fabric_node_name(node),
						NODE_DESCRIPTION_SIZE),
				    node->guid);
}

static int run(struct query *query)
{
	uint16_t parts = cli_given(query->line, &option_counters) ? PART_COUNTERS : 0;
	struct fabric fabric = { 0 };
	enum format format;
	int err = choose_format(query, &format);

	if (!err)
		err = query_fabric(query, cli_text(query->line, &option_from), parts, &fabric);
	if (!err && print(&fabric, format))
		err = error_no_memory(&query->error);
	if (!err) {
		output_flush();
		query_warn_of_gaps(query, &fabric);
	}
	if (!err && query->link)
		warn_of_twins(&fabric);
	fabric_free(&fabric);
	return err;
}

const struct query_command ibquery_discover = {
	.cli = {
		.name = "discover",
		.summary = "print the fabric as a topology file",
		.details = "Walks the fabric by directed routes, so it needs no subnet manager. gsad "
			"--topology and ibsim load the file. Nodes that do not answer are listed "
			"with their routes. The format dot is a drawing for Graphviz, with slow "
			"and failing links marked; plan is a cabling plan for check --plan; and slurm is "
			"Slurm's topology.conf.",
		.example = "ibquery discover >fabric.topo\n"
			"ibquery discover --counters --format dot | dot -Tpng >fabric.png",
		.options = CLI_OPTIONS(&option_format, &option_counters, &option_from, &option_window, &option_dot),
	},
	.run = run,
};
