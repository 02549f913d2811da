/*
 * A set of entries that are found by key, and that keep their slot. So a search by slot can go on
 * after entries have come and gone. A zeroed roster is empty.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define ROSTER_KEY_SIZE 48
#define ROSTER_ANY_SLOT UINT32_MAX

/* Embedded in the entry's owner. */
struct roster_entry {
	uint8_t key[ROSTER_KEY_SIZE];
	uint32_t slot;
};

struct roster {
	void *tree;
	struct roster_entry **slots;
	uint32_t capacity;
	uint32_t count;
	uint32_t first_free; /* no slot below it is */
};

struct roster_entry *roster_find(const struct roster *roster, const void *key, size_t size);

/* NULL for a free slot. */
static inline struct roster_entry *roster_at(const struct roster *roster, uint64_t slot)
{
	return slot < roster->capacity ? roster->slots[slot] : NULL;
}

/* Takes @slot if it is free, or else the lowest. The key must be new. Returns 0 or -ENOMEM. */
int roster_add(struct roster *roster, struct roster_entry *entry, const void *key, size_t size,
	       uint32_t slot);
void roster_remove(struct roster *roster, struct roster_entry *entry);

/* Hands each entry to @destroy, which must remove it, and then frees the slots. */
void roster_clear(struct roster *roster, void (*destroy)(struct roster_entry *entry));
