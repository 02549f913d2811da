#include "commands.h"
#include "subject.h"

#define PKEY_PORT_SHIFT 16

static bool describe_pkey(uint64_t pkey, json_t **members)
{
	if (pkey & PKEY_BASE_MASK)
		*members = json_of({ "pkey", json_sprintf("0x%04x", (unsigned int)pkey) },
				   { "membership",
				     json_string(pkey & PKEY_FULL_MEMBER ? "full" : "limited") });
	return pkey & PKEY_BASE_MASK;
}

static int run(struct query *query)
{
	struct smp_table table = { UMAD_SM_ATTR_PKEY_TABLE, 0, 1, 16, 0, describe_pkey };
	uint8_t info[SMP_DATA_SIZE];
	struct subject subject;
	int err = subject_find_for_table(query, &subject, info);

	if (err)
		return err;
	table.capacity = node_info_partition_cap(subject.node_info);
	if (subject.is_switch && subject.port) {
		err = subject_get(query, &subject, UMAD_SM_ATTR_SWITCH_INFO, 0, info);
		if (err)
			return err;
		table.capacity = switch_info_enforcement_cap(info);
		table.first_modifier = (uint32_t)subject.port << PKEY_PORT_SHIFT;
	}
	return subject_print_table(query, &subject, &table, "pkeys");
}

const struct query_command ibquery_pkeys = {
	.cli = {
		.name = "pkeys",
		.arguments = "DEST [PORT]",
		.summary = "show a port's P_Key table",
		.example = "ibquery pkeys node17",
	},
	.run = run,
};
