#include "roster.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "gsad/util/macros.h"

static int compare_keys(const void *a, const void *b)
{
	const struct roster_entry *first = a, *second = b;

	return memcmp(first->key, second->key, ROSTER_KEY_SIZE);
}

static void set_key(struct roster_entry *entry, const void *key, size_t size)
{
	memset(entry->key, 0, ROSTER_KEY_SIZE);
	memcpy(entry->key, key, size);
}

struct roster_entry *roster_find(const struct roster *roster, const void *key, size_t size)
{
	struct roster_entry probe, **found;

	set_key(&probe, key, size);
	found = tfind(&probe, &roster->tree, compare_keys);
	return found ? *found : NULL;
}

static int make_room(struct roster *roster, uint32_t slot)
{
	uint32_t capacity = MAX(slot + 1, 2 * roster->capacity);
	struct roster_entry **slots;

	if (slot < roster->capacity)
		return 0;
	slots = reallocarray(roster->slots, capacity, sizeof(*slots));
	if (!slots)
		return -ENOMEM;
	memset(slots + roster->capacity, 0, (capacity - roster->capacity) * sizeof(*slots));
	roster->slots = slots;
	roster->capacity = capacity;
	return 0;
}

int roster_add(struct roster *roster, struct roster_entry *entry, const void *key, size_t size,
	       uint32_t slot)
{
	if (slot == ROSTER_ANY_SLOT || roster_at(roster, slot)) {
		while (roster_at(roster, roster->first_free))
			roster->first_free++;
		slot = roster->first_free;
	}
	set_key(entry, key, size);
	if (make_room(roster, slot) || !tsearch(entry, &roster->tree, compare_keys))
		return -ENOMEM;
	entry->slot = slot;
	roster->slots[slot] = entry;
	roster->count++;
	return 0;
}

void roster_remove(struct roster *roster, struct roster_entry *entry)
{
	tdelete(entry, &roster->tree, compare_keys);
	roster->slots[entry->slot] = NULL;
	roster->first_free = MIN(roster->first_free, entry->slot);
	roster->count--;
}

void roster_clear(struct roster *roster, void (*destroy)(struct roster_entry *entry))
{
	for (uint32_t slot = 0; slot < roster->capacity; slot++)
		if (roster->slots[slot])
			destroy(roster->slots[slot]);
	free(roster->slots);
	*roster = (struct roster){ 0 };
}
