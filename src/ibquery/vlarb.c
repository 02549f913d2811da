#include "commands.h"
#include "subject.h"

#define VLARB_BLOCK_SHIFT 16

static bool describe_weight(uint64_t entry, json_t **members)
{
	*members = json_of({ "vl", json_count(entry >> 8 & 0xf) },
			   { "weight", json_count(entry & 0xff) });
	return true;
}

static int read_vlarb(struct query *query, const struct subject *subject, enum vlarb_block block,
		      uint8_t capacity, json_t **rows)
{
	const struct smp_table table = {
		.attribute = UMAD_SM_ATTR_VL_ARB_TABLE,
		.first_modifier =
			block << VLARB_BLOCK_SHIFT | (subject->is_switch ? subject->port : 0),
		.modifier_step = 1 << VLARB_BLOCK_SHIFT,
		.entry_bits = 16,
		.capacity = MIN(capacity, 2 * VLARB_PER_BLOCK),
		.describe = describe_weight,
	};

	return subject_read_table(query, subject, &table, rows);
}

static int run(struct query *query)
{
	uint8_t info[SMP_DATA_SIZE];
	struct subject subject;
	json_t *low, *high;
	int err = subject_find_for_table(query, &subject, info);

	if (!err)
		err = read_vlarb(query, &subject, VLARB_LOW, port_info_vlarb_low_cap(info), &low);
	if (err)
		return err;
	err = read_vlarb(query, &subject, VLARB_HIGH, port_info_vlarb_high_cap(info), &high);
	if (err) {
		json_decref(low);
		return err;
	}
	return query_print(query,
			   json_of({ "port", json_count(subject.port) },
				   { "high_limit", json_count(port_info_vl_high_limit(info)) },
				   { "low", low }, { "high", high }));
}

const struct query_command ibquery_vlarb = {
	.cli = {
		.name = "vlarb",
		.arguments = "DEST [PORT]",
		.summary = "show a port's VL arbitration tables",
		.example = "ibquery vlarb leaf0 3",
	},
	.run = run,
};
