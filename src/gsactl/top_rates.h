/* What `gsactl top` shows: the differences between two samples of a daemon. */
#pragma once

#include "gsad/io/json.h"

struct sample {
	uint64_t time;
	json_t *stats; /* the results of those two commands */
	json_t *status;
};

/* "pool", "ports", "classes", "drops" and "clients"; each list has its busiest first. */
json_t *rates_between(const struct sample *before, const struct sample *after);
