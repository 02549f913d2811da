#include "gsad/sa_client/query.h"

/* 4.096 us * 2^18: about a second to answer a Report. */
#define REPORT_RESPONSE_TIME 18

void sa_query_class(struct sa_query *query)
{
	*query = (struct sa_query){ .method = UMAD_METHOD_GET,
				    .attribute = UMAD_ATTR_CLASS_PORT_INFO };
}

void sa_query_all(struct sa_query *query, const struct sa_record_type *type)
{
	*query = (struct sa_query){ .method = type->method, .attribute = type->attribute };
	if (type->attribute == UMAD_SA_ATTR_PORT_INFO_REC)
		sa_query_set(query, port_record, options, PORT_RECORD_EXTENDED_SPEEDS);
}

void sa_query_path(struct sa_query *query, const struct node_port *local, const uint8_t *dgid,
		   uint16_t dlid)
{
	uint8_t sgid[GID_SIZE];

	*query = (struct sa_query){ .method = UMAD_METHOD_GET, .attribute = UMAD_SA_ATTR_PATH_REC };
	port_gid(local, sgid);
	sa_query_set(query, path_record, sgid, sgid);
	if (dgid)
		sa_query_set(query, path_record, dgid, dgid);
	else
		sa_query_set(query, path_record, dlid, dlid);
	sa_query_set(query, path_record, reversible, true);
	sa_query_set(query, path_record, path_count, 1);
}

void sa_query_join(struct sa_query *query, const struct node_port *local,
		   const uint8_t mgid[static GID_SIZE], uint8_t join_state)
{
	uint8_t gid[GID_SIZE];

	*query = (struct sa_query){ .method = UMAD_METHOD_SET,
				    .attribute = UMAD_SA_ATTR_MCMEMBER_REC };
	port_gid(local, gid);
	sa_query_set(query, member_record, mgid, mgid);
	sa_query_set(query, member_record, port_gid, gid);
	sa_query_set(query, member_record, join_state, join_state);
}

void sa_query_allow_create(struct sa_query *query, uint32_t qkey, uint16_t pkey)
{
	sa_query_set(query, member_record, qkey, qkey);
	sa_query_set(query, member_record, pkey, pkey);
	sa_query_set(query, member_record, sl, 0);
	sa_query_set(query, member_record, flow_label, 0);
	sa_query_set(query, member_record, traffic_class, 0);
}

void sa_query_service(struct sa_query *query, const struct node_port *local, uint64_t id,
		      const char *name, uint32_t lease)
{
	char padded[SERVICE_NAME_SIZE] = { 0 };
	uint8_t gid[GID_SIZE];

	*query = (struct sa_query){ .method = UMAD_METHOD_SET,
				    .attribute = UMAD_SA_ATTR_SERVICE_REC };
	port_gid(local, gid);
	memcpy(padded, name, strnlen(name, sizeof(padded)));
	sa_query_set(query, service_record, id, id);
	sa_query_set(query, service_record, gid, gid);
	sa_query_set(query, service_record, pkey, PKEY_DEFAULT);
	sa_query_set(query, service_record, lease, lease);
	sa_query_set(query, service_record, name, padded);
}

void sa_query_subscribe(struct sa_query *query, uint16_t trap_number)
{
	uint8_t *info = query->record;

	*query = (struct sa_query){ .method = UMAD_METHOD_SET, .attribute = UMAD_ATTR_INFORM_INFO };
	inform_info_set_lid_begin(info, INFORM_ANY);
	inform_info_set_is_generic(info, true);
	inform_info_set_subscribe(info, true);
	inform_info_set_type(info, INFORM_ANY);
	inform_info_set_trap_number(info, trap_number);
	inform_info_set_qp(info, QP_GSI);
	inform_info_set_response_time(info, REPORT_RESPONSE_TIME);
	inform_info_set_producer(info, INFORM_ANY_PRODUCER);
}

void sa_query_undo(struct sa_query *query)
{
	if (query->attribute == UMAD_ATTR_INFORM_INFO)
		inform_info_set_subscribe(query->record, false);
	else
		query->method = UMAD_SA_METHOD_DELETE;
}
