#include "commands.h"
#include "subject.h"

static int run(struct query *query)
{
	struct subject subject;
	int err = subject_find(query, &subject);

	if (err)
		return err;
	return query_print(query, query_fields(query, &node_info_layout, subject.node_info));
}

const struct query_command ibquery_nodeinfo = {
	.cli = {
		.name = "nodeinfo",
		.arguments = "DEST [PORT]",
		.heading = "One node",
		.summary = "show a node's type, GUIDs and port count",
		.example = "ibquery nodeinfo node17\n"
			"ibquery nodeinfo 0,1,5",
	},
	.run = run,
};
