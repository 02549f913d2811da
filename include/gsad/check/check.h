/* Says what is wrong with a fabric. It only reads records: no MAD is sent, and no clock read. */
#pragma once

#include "gsad/check/finding.h"
#include "gsad/fabric/cabling.h"
#include "gsad/fabric/host_set.h"

/* The records are indexed. All but the first may be NULL. */
struct check_input {
	const struct fabric *fabric;
	const struct fabric *earlier;  /* a short while ago, to see which counters rise */
	const struct fabric *baseline; /* as it should be */
	const struct cabling *plan;
	const struct host_set *hosts; /* only the links that their routes use are judged */
	bool watched; /* by gsad, which keeps the baseline itself and does not ask the SA */
};

/* A check, or a part of one, that could not run. The strings are constants. */
struct check_omission {
	const char *check;
	const char *part; /* or NULL for all of it */
	const char *reason;
};

struct check_result {
	struct findings findings; /* the worst first */
	struct check_omission *omissions;
	size_t omission_count;
};

/* Returns 0 or -ENOMEM. Call check_result_free() in any case. */
int check_fabric(const struct check_input *input, struct check_result *result);
void check_result_free(struct check_result *result);

/* Whether the first @length bytes of @name are those of a check. */
bool check_exists(const char *name, size_t length);
