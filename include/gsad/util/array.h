/* Arrays that grow: a pointer and a count, both zero while the array is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * Adds a zeroed item and gives its address, or NULL if there is no memory. Earlier items may
 * move. The array must have got all its items in this way, since its count implies its capacity.
 */
#define array_append(items, count) \
	(array_make_room((void **)&(items), count, sizeof(*(items))) ? &(items)[(count)++] : NULL)

bool array_make_room(void **items, size_t count, size_t size);
