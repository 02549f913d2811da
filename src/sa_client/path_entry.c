#include "path_entry.h"

#include <stdlib.h>

static uint64_t hash_of(const struct path_key *key)
{
	uint64_t hash = random_mix(key->mask);

	for (unsigned int bit = 0; bit < 8 * PATH_RECORD_SIZE; bit += 64)
		hash = random_mix(hash ^ bits_get(key->record, bit, 64));
	return hash;
}

static uint64_t peer_of(const struct path_entry *entry)
{
	return gid_guid(path_record_dgid(entry->key.record));
}

struct path_entry *path_entry_find(struct path_cache *cache, const struct path_key *key)
{
	struct path_entry *entry = map_get(&cache->by_key, hash_of(key));

	return entry && memcmp(&entry->key, key, sizeof(*key)) == 0 ? entry : NULL;
}

struct path_entry *path_entry_find_peer(struct path_cache *cache, const uint8_t *gid)
{
	return map_get(&cache->by_peer, gid_guid(gid));
}

void path_entry_touch(struct path_cache *cache, struct path_entry *entry)
{
	list_remove(&entry->by_use);
	list_append(&cache->by_use, &entry->by_use);
}

void path_entry_remove(struct path_cache *cache, struct path_entry *entry)
{
	map_remove(&cache->by_key, hash_of(&entry->key));
	if (list_empty(&entry->same_peer))
		map_remove(&cache->by_peer, peer_of(entry));
	else /* replacing a value cannot fail */
		map_put(&cache->by_peer, peer_of(entry),
			list_first(&entry->same_peer, struct path_entry, same_peer));
	list_remove(&entry->same_peer);
	list_remove(&entry->by_use);
	free(entry);
}

/* An entry with the same hash has to go, however rare that is; or else the oldest, when full. */
static bool make_room(struct path_cache *cache, uint64_t hash)
{
	struct path_entry *victim = map_get(&cache->by_key, hash);

	if (!victim && cache->by_key.count < cache->capacity)
		return true;
	if (!victim)
		victim = list_first(&cache->by_use, struct path_entry, by_use);
	if (victim->fetch)
		return false;
	path_entry_remove(cache, victim);
	return true;
}

static int join_peer(struct path_cache *cache, struct path_entry *entry)
{
	struct path_entry *other = map_get(&cache->by_peer, peer_of(entry));

	list_init(&entry->same_peer);
	if (!other)
		return map_put(&cache->by_peer, peer_of(entry), entry);
	list_append(&other->same_peer, &entry->same_peer);
	return 0;
}

struct path_entry *path_entry_add(struct path_cache *cache, const struct path_key *key)
{
	uint64_t hash = hash_of(key);
	struct path_entry *entry = make_room(cache, hash) ? calloc(1, sizeof(*entry)) : NULL;

	if (!entry)
		return NULL;
	entry->key = *key;
	if (map_put(&cache->by_key, hash, entry) || join_peer(cache, entry)) {
		map_remove(&cache->by_key, hash);
		free(entry);
		return NULL;
	}
	list_append(&cache->by_use, &entry->by_use);
	return entry;
}
