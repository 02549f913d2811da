/* Asking the SA, and waiting for its answer. */
#pragma once

#include "query.h"

struct records {
	size_t count;
	size_t stride;
	uint8_t *data;	 /* the caller frees it; NULL after a failure */
	uint16_t status; /* of a refusal */
};

static inline const uint8_t *record_at(const struct records *records, size_t index)
{
	return records->data + index * records->stride;
}

/* Whether there is a manager to ask, as far as the local port knows. */
bool sa_is_known(const struct query *query);

/* "No records" is a success with a count of 0. */
int sa_ask(struct query *query, const struct sa_query *question, struct records *records);

/* Puts a failed answer to @question into words, and returns the errno for it. */
int sa_explain(struct query *query, const struct sa_query *question,
	       const struct sa_answer *answer);
