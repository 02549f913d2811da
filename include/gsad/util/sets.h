/* Disjoint sets of numbers. Each entry names another in its set, and the set's own names itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline void sets_init(uint32_t *sets, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		sets[i] = i;
}

/* The number that stands for the set of @member. */
static inline uint32_t sets_find(uint32_t *sets, uint32_t member)
{
	while (sets[member] != member)
		member = sets[member] = sets[sets[member]];
	return member;
}

/* False if they were in one set already. */
static inline bool sets_join(uint32_t *sets, uint32_t a, uint32_t b)
{
	a = sets_find(sets, a);
	b = sets_find(sets, b);
	sets[a] = b;
	return a != b;
}
