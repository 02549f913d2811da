/* The path cache's entries, and the three ways to find one. */
#pragma once

#include "gsad/sa_client/path_cache.h"

struct path_key {
	uint64_t mask;
	uint8_t record[PATH_RECORD_SIZE];
};

struct path_entry {
	struct path_key key;
	struct list by_use;
	struct list same_peer;	  /* a ring with no head */
	struct path_fetch *fetch; /* while the SA is being asked */
	uint64_t fetched;
	bool found; /* if not, the SA has just failed to give one */
	uint8_t record[PATH_RECORD_SIZE];
};

struct path_entry *path_entry_find(struct path_cache *cache, const struct path_key *key);

/* Any entry that leads to @gid's GUID, or NULL. */
struct path_entry *path_entry_find_peer(struct path_cache *cache, const uint8_t *gid);

/* For a key that has none. Evicts one if need be; NULL if that cannot be done. */
struct path_entry *path_entry_add(struct path_cache *cache, const struct path_key *key);

/* It must have no fetch. */
void path_entry_remove(struct path_cache *cache, struct path_entry *entry);

/* Makes it the last to be evicted. */
void path_entry_touch(struct path_cache *cache, struct path_entry *entry);

/* From path_prefetch.c. */

/* Gives up the table that is on its way, which may be out of date, and asks again soon. */
void prefetch_restart(struct path_cache *cache);

/* The key under which the table would have @query's path. False if it cannot. */
bool prefetch_key(const struct sa_query *query, struct path_key *key);
