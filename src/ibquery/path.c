#include "commands.h"
#include "destination.h"
#include "gsad/wire/static_rate.h"

static const struct cli_option option_adapter = {
	"adapter",
	.kind = CLI_TEXT,
	.value = "KIND",
	.help = "round the static rate as a memfree, tavor or old-arbel adapter does",
};

static json_t *rate_json(const struct query *query, uint8_t code)
{
	uint8_t path[PATH_RECORD_SIZE] = { 0 };

	path_record_set_rate(path, code);
	return field_json(&path_record_layout.fields[path_record_index_rate], path,
			  cli_given(query->line, &option_numeric) ? LAYOUT_NUMERIC : LAYOUT_PLAIN);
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
	return json_of({ "port_rate", rate_json(query, port) },
		       { "static_rate", rate_json(query, rate) },
		       { "inter_packet_delay", json_count(delay) },
		       { "adapter", adapter ? json_string(adapter->name) : json_null() },
		       { "adapter_step", adapter ? json_count(step) : json_null() });
}

static int run(struct query *query)
{
	const char *kind = cli_text(query->line, &option_adapter);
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
	return query_print(query,
			   json_merge(query_fields(query, &path_record_layout, path),
				      static_rate_json(query, adapter, path_record_rate(path))));
}

const struct query_command ibquery_path = {
	.cli = {
		.name = "path",
		.arguments = "DEST",
		.heading = "The SA",
		.summary = "show the SA's path, and its static rate",
		.example = "ibquery path node17",
		.options = CLI_OPTIONS(&option_adapter),
	},
	.run = run,
};
