#include "subject.h"

#include "destination.h"

int subject_find(struct query *query, struct subject *subject)
{
	const uint8_t *info = subject->node_info;
	int port, err = resolve_port(query, &subject->to, &port);

	if (!err)
		err = smp_get(query, &subject->to, UMAD_SM_ATTR_NODE_INFO, 0, subject->node_info);
	if (err)
		return err;

	subject->is_switch = node_info_node_type(info) == NODE_SWITCH;
	if (port > 0)
		subject->port = (uint8_t)port;
	else
		subject->port = subject->is_switch ? 0 : node_info_local_port(info);
	return 0;
}

int subject_get(struct query *query, const struct subject *subject, uint16_t attribute,
		uint32_t modifier, uint8_t data[static SMP_DATA_SIZE])
{
	uint8_t port_count = node_info_port_count(subject->node_info);
	int err = smp_get(query, &subject->to, attribute, modifier, data);

	if (err == -EREMOTEIO && subject->port > port_count)
		error_format(&query->error, "%s; its last port is %u", query->error.text,
			     port_count);
	else if (err == -EREMOTEIO && attribute == UMAD_SM_ATTR_SWITCH_INFO && !subject->is_switch)
		error_format(&query->error, "%s; it is no switch", query->error.text);
	return err;
}

int subject_find_for_table(struct query *query, struct subject *subject,
			   uint8_t port_info[static SMP_DATA_SIZE])
{
	int err = subject_find(query, subject);

	if (!err)
		err = subject_get(query, subject, UMAD_SM_ATTR_PORT_INFO, subject->port, port_info);
	if (err || subject->is_switch || subject->port == node_info_local_port(subject->node_info))
		return err;
	return query_fail(query, EINVAL,
			  "DEST leads to port %u, and an adapter shows only that port's tables; "
			  "give the LID or GUID of port %u",
			  node_info_local_port(subject->node_info), subject->port);
}

int subject_read_table(struct query *query, const struct subject *subject,
		       const struct smp_table *table, json_t **rows)
{
	unsigned int per_block = 8 * SMP_DATA_SIZE / table->entry_bits;
	uint8_t block[SMP_DATA_SIZE];

	*rows = json_array();
	for (unsigned int i = 0; i < table->capacity; i++) {
		uint32_t modifier = table->first_modifier + i / per_block * table->modifier_step;
		int err = i % per_block
				  ? 0
				  : subject_get(query, subject, table->attribute, modifier, block);
		json_t *members;

		if (err) {
			json_decref(*rows);
			return err;
		}
		if (table->describe(
			    bits_get(block, i % per_block * table->entry_bits, table->entry_bits),
			    &members))
			json_array_append_new(
				*rows, json_merge(json_of({ "index", json_count(i) }), members));
	}
	return 0;
}

int subject_print_table(struct query *query, const struct subject *subject,
			const struct smp_table *table, const char *name)
{
	json_t *rows;
	int err = subject_read_table(query, subject, table, &rows);

	if (err)
		return err;
	return query_print(query,
			   json_of({ "port", json_count(subject->port) },
				   { "capacity", json_count(table->capacity) }, { name, rows }));
}
