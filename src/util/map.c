#include "gsad/util/map.h"

#include <errno.h>
#include <stdlib.h>

#include "gsad/util/random.h"

#define FIRST_CAPACITY 16

struct map_slot {
	uint64_t key;
	void *value; /* NULL in a free slot */
};

static size_t home_of(const struct map *map, uint64_t key)
{
	return random_mix(key) & (map->capacity - 1);
}

/* The slot that holds @key, or the free one that would. */
static size_t probe(const struct map *map, uint64_t key)
{
	size_t i = home_of(map, key);

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & (map->capacity - 1);
	return i;
}

static int grow(struct map *map)
{
	struct map old = *map;
	size_t capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
	struct map_slot *slots = calloc(capacity, sizeof(*slots));

	if (!slots)
		return -ENOMEM;
	map->slots = slots;
	map->capacity = capacity;
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value)
			slots[probe(map, old.slots[i].key)] = old.slots[i];
	free(old.slots);
	return 0;
}

void *map_get(const struct map *map, uint64_t key)
{
	return map->count ? map->slots[probe(map, key)].value : NULL;
}

int map_put(struct map *map, uint64_t key, void *value)
{
	if (!map_get(map, key)) {
		if (2 * map->count >= map->capacity && grow(map))
			return -ENOMEM;
		map->count++;
	}
	map->slots[probe(map, key)] = (struct map_slot){ key, value };
	return 0;
}

void map_remove(struct map *map, uint64_t key)
{
	size_t mask = map->capacity - 1;
	size_t hole;

	if (!map_get(map, key))
		return;

	/* Closes the gap, so that no later probe stops short at it. */
	hole = probe(map, key);
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		if (((i - home_of(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
}

void map_clear(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}
