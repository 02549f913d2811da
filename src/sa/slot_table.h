/*
 * A set of entries that are found by key, and that keep their slot. So a search by slot can go on
 * after entries have come and gone. A zeroed table is empty.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define SLOT_KEY_SIZE 48
#define SLOT_ANY UINT32_MAX

/* Embedded in the entry's owner. */
struct slot_entry {
	uint8_t key[SLOT_KEY_SIZE];
	uint32_t slot;
};

struct slot_table {
	void *tree;
	struct slot_entry **slots;
	uint32_t capacity;
	uint32_t count;
	uint32_t first_free; /* no slot below it is */
};

struct slot_entry *slot_table_find(const struct slot_table *table, const void *key, size_t size);

/* NULL for a free slot. */
static inline struct slot_entry *slot_table_at(const struct slot_table *table, uint64_t slot)
{
	return slot < table->capacity ? table->slots[slot] : NULL;
}

/* Takes @slot if it is free, or else the lowest. The key must be new. Returns 0 or -ENOMEM. */
int slot_table_add(struct slot_table *table, struct slot_entry *entry, const void *key, size_t size,
		   uint32_t slot);
void slot_table_remove(struct slot_table *table, struct slot_entry *entry);

/* Hands each entry to @destroy, which must remove it, and then frees the slots. */
void slot_table_clear(struct slot_table *table, void (*destroy)(struct slot_entry *entry));
