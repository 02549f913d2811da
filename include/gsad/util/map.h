/* A hash table from 64-bit keys to pointers. A zeroed map is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map {
	struct map_slot *slots;
	size_t capacity;
	size_t count;
};

void *map_get(const struct map *map, uint64_t key);

/* Adds or replaces; @value is not NULL. Allocates only to grow. Returns 0 or -ENOMEM. */
int map_put(struct map *map, uint64_t key, void *value);

void map_remove(struct map *map, uint64_t key);

/* Empties the map and frees its slots, but not the values. */
void map_clear(struct map *map);
