#pragma once

#include "query.h"

/* Adds each FIELD=VALUE of @words to the record and the component mask of @question. */
int sa_fields_parse(struct query *query, const struct sa_record_type *type, char *const *words,
		    struct sa_query *question);
