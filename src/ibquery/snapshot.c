#include "gsad/formats/snapshot.h"

#include "commands.h"
#include "gsad/io/replace.h"
#include "source.h"

/* Before the walk, which may be long. */
static int check_destination(struct query *query, const char *path)
{
	struct replacement trial;

	if (replacement_open(&trial, path, &query->error))
		return -EIO;
	replacement_abandon(&trial);
	return 0;
}

static int save(struct query *query, const struct fabric *fabric, const char *path)
{
	/* Under cron, this would replace a good snapshot with one of nothing. */
	if (query->link && fabric->origin_port && fabric_origin(fabric)->state == PORT_DOWN)
		return query_fail(query, ENETDOWN, "%s is Down, so there is no fabric to keep",
				  query->link->name);
	query_warn_of_gaps(query, fabric);
	if (!path) {
		snapshot_write(stdout, fabric);
		return 0;
	}
	if (snapshot_save(fabric, path, &query->error))
		return -EIO;
	return query_print(query, json_of({ "file", json_text(path, PATH_MAX) },
					  { "nodes", json_count(fabric->node_count) },
					  { "links", json_count(fabric_link_count(fabric)) },
					  { "problems", json_count(fabric->gap_count) }));
}

static int run(struct query *query)
{
	const char *path = strcmp(query->arguments[0], "-") != 0 ? query->arguments[0] : NULL;
	struct fabric fabric = { 0 };
	int err = path ? check_destination(query, path) : 0;

	if (!err)
		err = query_fabric(query, cli_text(query->line, &option_from), PARTS_ALL, &fabric);
	if (!err)
		err = save(query, &fabric, path);
	fabric_free(&fabric);
	return err;
}

const struct query_command ibquery_snapshot = {
	.cli = {
		.name = "snapshot",
		.arguments = "FILE",
		.summary = "keep the fabric in a file, with its routes and counters",
		.details = "The file holds all that check reads, and no key. It is gzipped if its name "
			"ends in .gz, and - is standard output. An old file is replaced only once the "
			"new one is whole. Other commands read it with --from, and gsad --topology "
			"replays it.",
		.example = "ibquery snapshot monday.gz\n"
			"gsad --topology monday.gz -- iblinkinfo",
		.options = CLI_OPTIONS(&option_from, &option_window),
	},
	.run = run,
};
