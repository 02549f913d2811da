/* How much of something each holder has, so that it can be shared fairly. Zeroed, it is empty. */
#pragma once

#include <stdbool.h>

#include "gsad/util/map.h"

struct tally {
	struct map held;
	size_t total;
};

size_t tally_of(const struct tally *tally, uint64_t holder);

/* Returns 0 or -ENOMEM. */
int tally_add(struct tally *tally, uint64_t holder, size_t amount);
void tally_subtract(struct tally *tally, uint64_t holder, size_t amount);
void tally_clear(struct tally *tally);

/*
 * Anyone may use up @limit.
 * Past it each holder still gets @reserve, so none can shut out another.
 */
struct quota {
	size_t limit;
	size_t reserve;
};

/* Adds @amount if @quota allows that. Returns 0, -ENOSPC or -ENOMEM. */
int tally_take(struct tally *tally, uint64_t holder, size_t amount, struct quota quota);
