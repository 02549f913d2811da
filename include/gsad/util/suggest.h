/* For "did you mean": of the words that are known, the one that a mistyped word is closest to. */
#pragma once

#include <stddef.h>

/* Starts as { .typed = word }. */
struct suggestion {
	const char *typed;
	const char *best; /* NULL while nothing is close */
	size_t distance;
};

/* Keeps @known if it is close, and closer than all before. Letter case does not count. */
void suggestion_offer(struct suggestion *suggestion, const char *known);
