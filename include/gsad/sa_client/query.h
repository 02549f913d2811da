/* What a client asks of an SA: a record, and the mask of its components that count. */
#pragma once

#include "gsad/node/node.h"
#include "gsad/wire/sa.h"

struct sa_query {
	uint8_t method;
	uint16_t attribute;
	uint32_t modifier;
	uint64_t mask;
	uint8_t record[SA_DATA_SIZE];
};

/* Sets a field and selects it: sa_query_set(&query, path_record, pkey, 0xffff). */
#define sa_query_set(query, type, field, value)      \
	(type##_set_##field((query)->record, value), \
	 (query)->mask |=                            \
	 sa_component(&type##_layout, &type##_layout.fields[type##_index_##field]))

/* Each of these fills in the whole query, which may then be narrowed with sa_query_set(). */

/* ClassPortInfo: the cheapest query, and one that an SA answers under any trust model. */
void sa_query_class(struct sa_query *query);

/* All records of a type. */
void sa_query_all(struct sa_query *query, const struct sa_record_type *type);

/* One reversible path from @local to @dgid or, if that is NULL, to @dlid. */
void sa_query_path(struct sa_query *query, const struct node_port *local, const uint8_t *dgid,
		   uint16_t dlid);

/* Joins a group that exists. @join_state has UMAD_SA_MCM_JOIN_STATE bits. */
void sa_query_join(struct sa_query *query, const struct node_port *local,
		   const uint8_t mgid[static GID_SIZE], uint8_t join_state);

/* Adds what a join needs to create its group. With an MGID of zero, the SA chooses one. */
void sa_query_allow_create(struct sa_query *query, uint32_t qkey, uint16_t pkey);

/* Registers a service of @local in the default partition, for @lease seconds. */
void sa_query_service(struct sa_query *query, const struct node_port *local, uint64_t id,
		      const char *name, uint32_t lease);

/* Subscribes to a generic trap from any issuer, or to INFORM_ANY. */
void sa_query_subscribe(struct sa_query *query, uint16_t trap_number);

/* Turns a join, service or subscription into the request that undoes it. */
void sa_query_undo(struct sa_query *query);
