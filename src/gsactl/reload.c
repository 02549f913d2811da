#include "commands.h"

static void print_reload(const json_t *result)
{
	const json_t *name;
	size_t i;

	json_array_foreach(json_object_get(result, "need_restart"), i, name)
		printf("%s needs a restart\n", json_string_value(name));
}

const struct gsactl_command gsactl_reload = {
	.cli = {
		.name = "reload",
		.summary = "read gsa.conf again",
		.details = "Names the changed settings that need a restart. With a bad file it "
			   "fails, and the old settings stay in force.",
		.example = "gsactl reload",
	},
	.print = print_reload,
};
