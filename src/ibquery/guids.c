#include "commands.h"
#include "subject.h"

static bool describe_guid(uint64_t guid, json_t **members)
{
	if (guid)
		*members = json_of({ "guid", json_identifier(guid) });
	return guid;
}

static int run(struct query *query)
{
	struct smp_table table = { UMAD_SM_ATTR_GUID_INFO, 0, 1, 64, 0, describe_guid };
	uint8_t info[SMP_DATA_SIZE];
	struct subject subject;
	int err = subject_find_for_table(query, &subject, info);

	if (!err && subject.is_switch && subject.port) {
		subject.port = 0;
		err = subject_get(query, &subject, UMAD_SM_ATTR_PORT_INFO, 0, info);
	}
	if (err)
		return err;
	table.capacity = port_info_guid_cap(info);
	return subject_print_table(query, &subject, &table, "guids");
}

const struct query_command ibquery_guids = {
	.cli = {
		.name = "guids",
		.arguments = "DEST [PORT]",
		.summary = "show a port's GUID table",
		.example = "ibquery guids node17",
	},
	.run = run,
};
