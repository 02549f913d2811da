#include <stdlib.h>

#include "commands.h"
#include "gsad/io/log.h"

enum {
	EXIT_NO_ANSWER = 3,
	EXIT_REFUSED,
	EXIT_NOT_FOUND,
};

static int exit_status(int err)
{
	switch (err) {
	case -EINVAL:
	case -ENOTUNIQ:
		return EXIT_USAGE;
	case -ETIMEDOUT:
		return EXIT_NO_ANSWER;
	case -EREMOTEIO:
		return EXIT_REFUSED;
	case -ENOENT:
		return EXIT_NOT_FOUND;
	default:
		return EXIT_FAILURE;
	}
}

static int run_command(struct query *query)
{
	/* The file's errno would be taken for the fabric's answer. */
	if (name_map_load(&query->names, cli_text(query->line, &option_name_map), &log_warner,
			  &query->error))
		return -EIO;
	return query_command_of(query->line)->run(query);
}

static int run(const struct cli_line *line)
{
	struct query query = { 0 };
	int result = query_init(&query, line);

	if (!result) {
		result = run_command(&query);
		query_destroy(&query);
	}
	if (result >= 0)
		return result;
	output_flush();
	log_error("%s", query.error.text);
	return exit_status(result);
}

int main(int argc UNUSED, char **argv)
{
	output_exit_without_memory();
	return cli_main(&ibquery_program, argv, run);
}
