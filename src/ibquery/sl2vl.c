#include "commands.h"
#include "subject.h"

#define SL2VL_INPUT_SHIFT 8

static json_t *mapping_json(json_t *input, const uint8_t table[static SL2VL_SIZE])
{
	json_t *vls = json_array();

	for (unsigned int sl = 0; sl < SL_COUNT; sl++)
		json_array_append_new(vls, json_count(bits_get(table, 4 * sl, 4)));
	return json_of({ "input_port", input }, { "vls", vls });
}

static int run(struct query *query)
{
	uint8_t data[SMP_DATA_SIZE];
	struct subject subject;
	unsigned int last_input;
	json_t *rows;
	int err = subject_find_for_table(query, &subject, data);

	if (err)
		return err;
	rows = json_array();
	last_input = subject.is_switch ? node_info_port_count(subject.node_info) : 0;
	for (unsigned int input = 0; input <= last_input; input++) {
		err = subject_get(query, &subject, UMAD_SM_ATTR_SLVL_TABLE,
				  subject.is_switch ? input << SL2VL_INPUT_SHIFT | subject.port : 0,
				  data);
		if (err) {
			json_decref(rows);
			return err;
		}
		json_array_append_new(
			rows,
			mapping_json(subject.is_switch ? json_integer(input) : json_null(), data));
	}
	return query_print(query,
			   json_of({ "port", json_count(subject.port) }, { "mappings", rows }));
}

const struct query_command ibquery_sl2vl = {
	.cli = {
		.name = "sl2vl",
		.arguments = "DEST [PORT]",
		.summary = "show the VL of each SL",
		.details = "On a switch, PORT is the output, and there is a row for each input.",
		.example = "ibquery sl2vl leaf0 3",
	},
	.run = run,
};
