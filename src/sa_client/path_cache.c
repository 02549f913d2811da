#include <stdlib.h>

#include "path_entry.h"

/* Askers that retry for a path that is not there go to the SA themselves; we need not as well. */
#define FAILURE_LIFETIME SECOND
#define MIN_WAITERS 8
#define MAX_WAITERS 65536

/* A query to the SA, and those who wait for it. It goes on after their patience has run out. */
struct path_fetch {
	struct path_cache *cache;
	struct path_entry *entry;
	struct sa_request request;
	struct timer patience;
	uint32_t *tokens;
	size_t count, capacity;
};

static struct timers *timers_of(const struct path_cache *cache)
{
	return cache->client->port->core->timers;
}

static void decline(struct path_cache *cache, uint32_t token)
{
	cache->stats.declined++;
	cache->answer(cache, token, NULL);
}

static void answer_waiters(struct path_fetch *fetch, const uint8_t *record)
{
	struct path_cache *cache = fetch->cache;

	if (!record)
		cache->stats.declined += fetch->count;
	for (size_t i = 0; i < fetch->count; i++)
		cache->answer(cache, fetch->tokens[i], record);
	fetch->count = 0;
}

static void end_fetch(struct path_fetch *fetch, const uint8_t *record)
{
	answer_waiters(fetch, record);
	sa_cancel(&fetch->request);
	timer_stop(timers_of(fetch->cache), &fetch->patience);
	fetch->entry->fetch = NULL;
	free(fetch->tokens);
	free(fetch);
}

static void lose_patience(struct timer *timer)
{
	answer_waiters(container_of(timer, struct path_fetch, patience), NULL);
}

static void fetch_done(struct sa_request *request, const struct sa_answer *answer)
{
	struct path_fetch *fetch = container_of(request, struct path_fetch, request);
	struct path_entry *entry = fetch->entry;

	entry->fetched = timers_now(timers_of(fetch->cache));
	entry->found = !answer->error;
	if (entry->found)
		memcpy(entry->record, answer->records, PATH_RECORD_SIZE);
	end_fetch(fetch, entry->found ? entry->record : NULL);
}

static void start_fetch(struct path_cache *cache, struct path_entry *entry,
			const struct sa_query *query)
{
	struct path_fetch *fetch = malloc(sizeof(*fetch));

	entry->found = false;
	entry->fetched = timers_now(timers_of(cache));
	if (!fetch)
		return;
	*fetch = (struct path_fetch){ .cache = cache, .entry = entry, .request.done = fetch_done };
	if (sa_send(cache->client, &fetch->request, query)) {
		free(fetch);
		return;
	}
	timer_start(timers_of(cache), &fetch->patience, PATH_CACHE_PATIENCE, lose_patience);
	entry->fetch = fetch;
	cache->stats.queries++;
}

static bool add_waiter(struct path_fetch *fetch, uint32_t token)
{
	if (!timer_running(&fetch->patience) || fetch->count == MAX_WAITERS)
		return false;
	if (fetch->count == fetch->capacity) {
		size_t capacity = MAX(2 * fetch->capacity, MIN_WAITERS);
		uint32_t *tokens = reallocarray(fetch->tokens, capacity, sizeof(*tokens));

		if (!tokens)
			return false;
		fetch->tokens = tokens;
		fetch->capacity = capacity;
	}
	fetch->tokens[fetch->count++] = token;
	return true;
}

static bool is_current(const struct path_cache *cache, const struct path_entry *entry)
{
	uint64_t age = timers_now(timers_of(cache)) - entry->fetched;

	return entry->fetch || age < (entry->found ? cache->lifetime : FAILURE_LIFETIME);
}

static bool answer_from_table(struct path_cache *cache, const struct sa_query *query,
			      uint32_t token)
{
	uint8_t record[PATH_RECORD_SIZE];
	struct path_entry *entry;
	struct path_key key;

	entry = cache->prefetch.limit && prefetch_key(query, &key) ? path_entry_find(cache, &key)
								   : NULL;
	if (!entry || !is_current(cache, entry))
		return false;
	/* The table was fetched for no service, and with the port's own kind of membership. */
	memcpy(record, entry->record, sizeof(record));
	path_record_set_service_id(record, path_record_service_id(query->record));
	path_record_set_pkey(record, path_record_pkey(query->record));
	path_entry_touch(cache, entry);
	cache->stats.hits++;
	cache->answer(cache, token, record);
	return true;
}

/* The entry for @query, with the SA asked if need be; or NULL. */
static struct path_entry *current_entry(struct path_cache *cache, const struct sa_query *query)
{
	struct path_key key = { .mask = query->mask };
	struct path_entry *entry;

	memcpy(key.record, query->record, sizeof(key.record));
	entry = path_entry_find(cache, &key);
	if (entry)
		path_entry_touch(cache, entry);
	if (entry && is_current(cache, entry))
		return entry;
	if (!entry)
		entry = path_entry_add(cache, &key);
	if (entry)
		start_fetch(cache, entry, query);
	return entry;
}

void path_cache_resolve(struct path_cache *cache, const struct sa_query *query, uint32_t token)
{
	struct path_entry *entry = NULL;

	cache->stats.requests++;
	if (port_state(cache->client->local) == PORT_ACTIVE) {
		if (answer_from_table(cache, query, token))
			return;
		entry = current_entry(cache, query);
	}
	if (entry && entry->found) {
		cache->stats.hits++;
		cache->answer(cache, token, entry->record);
	} else if (!entry || !entry->fetch || !add_waiter(entry->fetch, token)) {
		decline(cache, token);
	}
}

static void drop(struct path_cache *cache, struct path_entry *entry)
{
	if (entry->fetch)
		end_fetch(entry->fetch, NULL);
	path_entry_remove(cache, entry);
}

static void drop_all(struct path_cache *cache)
{
	struct path_entry *entry;

	list_for_each_safe(entry, &cache->by_use, by_use)
		drop(cache, entry);
	map_clear(&cache->by_key);
	map_clear(&cache->by_peer);
}

static void port_changed(struct port_listener *listener, struct node_port *local,
			 enum port_event event)
{
	struct path_cache *cache = container_of(listener, struct path_cache, listener);

	if (local != cache->client->local || event == EVENT_CAPABILITY_CHANGE)
		return;
	drop_all(cache);
	prefetch_restart(cache);
}

void path_cache_forget_peer(struct path_cache *cache, const uint8_t gid[static GID_SIZE])
{
	struct path_entry *entry;

	while ((entry = path_entry_find_peer(cache, gid)))
		drop(cache, entry);
	if (cache->prefetch.request.client)
		prefetch_restart(cache);
}

void path_cache_start(struct path_cache *cache, struct sa_client *client)
{
	cache->client = client;
	list_init(&cache->by_use);
	cache->listener.event = port_changed;
	list_append(&client->port->listeners, &cache->listener.link);
}

void path_cache_stop(struct path_cache *cache)
{
	if (!cache->client)
		return;
	path_cache_set_prefetch(cache, 0);
	drop_all(cache);
	list_remove(&cache->listener.link);
	cache->client = NULL;
}
