#include "slot_table.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "gsad/util/macros.h"

static int compare_keys(const void *a, const void *b)
{
	const struct slot_entry *first = a, *second = b;

	return memcmp(first->key, second->key, SLOT_KEY_SIZE);
}

static void set_key(struct slot_entry *entry, const void *key, size_t size)
{
	memset(entry->key, 0, SLOT_KEY_SIZE);
	memcpy(entry->key, key, size);
}

struct slot_entry *slot_table_find(const struct slot_table *table, const void *key, size_t size)
{
	struct slot_entry probe, **found;

	set_key(&probe, key, size);
	found = tfind(&probe, &table->tree, compare_keys);
	return found ? *found : NULL;
}

static int make_room(struct slot_table *table, uint32_t slot)
{
	uint32_t capacity = MAX(slot + 1, 2 * table->capacity);
	struct slot_entry **slots;

	if (slot < table->capacity)
		return 0;
	slots = reallocarray(table->slots, capacity, sizeof(*slots));
	if (!slots)
		return -ENOMEM;
	memset(slots + table->capacity, 0, (capacity - table->capacity) * sizeof(*slots));
	table->slots = slots;
	table->capacity = capacity;
	return 0;
}

int slot_table_add(struct slot_table *table, struct slot_entry *entry, const void *key, size_t size,
		   uint32_t slot)
{
	if (slot == SLOT_ANY || slot_table_at(table, slot)) {
		while (slot_table_at(table, table->first_free))
			table->first_free++;
		slot = table->first_free;
	}
	set_key(entry, key, size);
	if (make_room(table, slot) || !tsearch(entry, &table->tree, compare_keys))
		return -ENOMEM;
	entry->slot = slot;
	table->slots[slot] = entry;
	table->count++;
	return 0;
}

void slot_table_remove(struct slot_table *table, struct slot_entry *entry)
{
	tdelete(entry, &table->tree, compare_keys);
	table->slots[entry->slot] = NULL;
	table->first_free = MIN(table->first_free, entry->slot);
	table->count--;
}

void slot_table_clear(struct slot_table *table, void (*destroy)(struct slot_entry *entry))
{
	for (uint32_t slot = 0; slot < table->capacity; slot++)
		if (table->slots[slot])
			destroy(table->slots[slot]);
	free(table->slots);
	*table = (struct slot_table){ 0 };
}
