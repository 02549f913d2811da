#include "gsad/util/array.h"

#include <stdlib.h>
#include <string.h>

#include "gsad/util/macros.h"

bool array_make_room(void **items, size_t count, size_t size)
{
	/* The capacity doubles, so the array is full whenever its count is a power of two. */
	char *room = count & (count - 1) ? *items : reallocarray(*items, MAX(2 * count, 1), size);

	if (!room)
		return false;
	memset(room + count * size, 0, size);
	*items = room;
	return true;
}
