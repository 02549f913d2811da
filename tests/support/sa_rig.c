#include "support/sa_rig.h"

#include <stdio.h>

#include "gsad/node/link.h"
#include "gsad/node/tables.h"
#include "support/test.h"

struct sim sim;

int rig_setup(void **state UNUSED)
{
	sim_start(&sim, "fat-tree:2,4", false);
	return 0;
}

int rig_teardown(void **state UNUSED)
{
	sim_stop(&sim);
	return 0;
}

void rig_restart(const char *shape, const struct gsa_settings *settings)
{
	sim_stop(&sim);
	if (settings)
		sim.settings = *settings;
	sim_start(&sim, shape, false);
}

struct node_port *host(unsigned int number)
{
	char name[sizeof("h4294967295:1")];

	snprintf(name, sizeof(name), "h%u:1", number);
	return sim_port(&sim, name);
}

struct sim_message rig_message(struct node_port *from, const struct sa_query *query, uint64_t key)
{
	struct sim_message message =
		sim_request(&sim, from, port_info_sm_lid(from->info), UMAD_CLASS_SUBN_ADM,
			    query->method, query->attribute, query->modifier);

	if (query->method == UMAD_SA_METHOD_GET_MULTI)
		sa_set_segmented(message.data);
	sa_header_set_sm_key(message.data, key);
	sa_header_set_mask(message.data, query->mask);
	memcpy(message.data + SA_HEADER_SIZE, query->record, SA_DATA_SIZE);
	return message;
}

struct rig_answer rig_ask_with_key(struct node_port *from, const struct sa_query *query,
				   uint64_t key)
{
	struct sim_message request = rig_message(from, query, key);
	const struct sim_message *reply = sim_ask(&sim, &request);
	struct rig_answer answer = { .status = SIM_NO_ANSWER };
	size_t stride;

	if (!reply)
		return answer;
	stride = SA_WORD_SIZE * sa_header_stride(reply->data);
	answer.status = header_status(&reply->header);
	answer.records = (reply->length > MAD_SIZE ? sim.whole : reply->data) + SA_HEADER_SIZE;
	if (stride)
		answer.count = sa_is_segmented(reply->data)
				       ? (reply->length - SA_HEADER_SIZE) / stride
				       : 1;
	return answer;
}

struct rig_answer rig_ask(struct node_port *from, const struct sa_query *query)
{
	return rig_ask_with_key(from, query, 0);
}

struct sa_query rig_all(const char *record)
{
	struct sa_query query;

	assert_non_null(sa_record_type_find(record));
	sa_query_all(&query, sa_record_type_find(record));
	return query;
}

void rig_set_pkeys(struct node_port *port, uint16_t first, uint16_t second)
{
	uint8_t block[SMP_DATA_SIZE] = { 0 };

	bits_set(block, 0, 16, first);
	bits_set(block, 16, 16, second);
	assert_int_equal(port_prepare_tables(port), 0);
	port_write_pkeys(port, 0, block);
}

void rig_cut(struct node_port *port, bool cut)
{
	link_set_cut(port, cut);
	sim_advance(&sim, 0);
}
