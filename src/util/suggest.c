#include "gsad/util/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "gsad/util/macros.h"

#define COMPARED 48 /* more than any name has */

static bool same(char a, char b)
{
	return tolower((uint8_t)a) == tolower((uint8_t)b);
}

/* How many letters must be added, dropped, replaced or swapped to turn @a into @b. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strnlen(a, COMPARED), columns = strnlen(b, COMPARED);
	uint8_t edits[COMPARED + 1][COMPARED + 1];

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			int least = (int)(i + j);

			if (i && j)
				least = MIN(MIN(edits[i - 1][j], edits[i][j - 1]) + 1,
					    edits[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
				least = MIN(least, edits[i - 2][j - 2] + 1);
			edits[i][j] = (uint8_t)least;
		}
	}
	return edits[rows][columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *known)
{
	size_t length = strnlen(suggestion->typed, COMPARED);
	size_t distance = edit_distance(suggestion->typed, known);
	size_t limit = length <= 3 ? length / 2 : MAX(length / 3, 2);

	/* An abbreviation is always close enough. */
	if (length > 2 && !strncasecmp(suggestion->typed, known, length))
		distance = MIN(distance, limit);
	if (distance <= limit && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = known;
		suggestion->distance = distance;
	}
}
