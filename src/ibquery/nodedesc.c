#include "commands.h"
#include "subject.h"

static int run(struct query *query)
{
	uint8_t text[SMP_DATA_SIZE];
	struct subject subject;
	int err = subject_find(query, &subject);

	if (!err)
		err = subject_get(query, &subject, UMAD_SM_ATTR_NODE_DESC, 0, text);
	if (err)
		return err;
	return query_print(
		query,
		json_of({ "description", json_text((char *)text, sizeof(text)) },
			{ "name", query_name(query, node_info_node_guid(subject.node_info)) }));
}

const struct query_command ibquery_nodedesc = {
	.cli = {
		.name = "nodedesc",
		.arguments = "DEST [PORT]",
		.summary = "show a node's description",
		.example = "ibquery nodedesc 12",
	},
	.run = run,
};
