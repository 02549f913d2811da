#include "commands.h"
#include "subject.h"

static int run(struct query *query)
{
	uint8_t info[SMP_DATA_SIZE];
	struct subject subject;
	int err = subject_find(query, &subject);

	if (!err)
		err = subject_get(query, &subject, UMAD_SM_ATTR_SWITCH_INFO, 0, info);
	return err ? err : query_print(query, query_fields(query, &switch_info_layout, info));
}

const struct query_command ibquery_switchinfo = {
	.cli = {
		.name = "switchinfo",
		.arguments = "DEST [PORT]",
		.summary = "show a switch's limits and settings",
		.example = "ibquery switchinfo leaf0",
	},
	.run = run,
};
