#include "path_entry.h"

/* All nodes hear of a new manager at once, and must not all ask it at once. */
#define RESTART_SPREAD (5 * SECOND)
#define RETRY_PAUSE (30 * SECOND)

#define PATH(field) SA_COMPONENT(path_record, field)
#define KEY_MASK (PATH(dgid) | PATH(sgid) | PATH(pkey))
/* What a query may also have, if it asks for the default class of service. */
#define OTHER_MASK                                                                     \
	(PATH_SERVICE_ID | PATH(reversible) | PATH(path_count) | PATH(traffic_class) | \
	 PATH(qos_class))

static void fetch_table(struct timer *timer);

/* The mask is 0, which no query has. */
static void make_key(struct path_key *key, const uint8_t *record)
{
	*key = (struct path_key){ 0 };
	path_record_set_dgid(key->record, path_record_dgid(record));
	path_record_set_sgid(key->record, path_record_sgid(record));
	path_record_set_pkey(key->record, path_record_pkey(record) & PKEY_BASE_MASK);
}

bool prefetch_key(const struct sa_query *query, struct path_key *key)
{
	make_key(key, query->record);
	return (query->mask & ~OTHER_MASK) == KEY_MASK &&
	       !path_record_traffic_class(query->record) && !path_record_qos_class(query->record);
}

static void schedule(struct path_cache *cache, uint64_t delay, uint64_t spread)
{
	struct core *core = cache->client->port->core;

	timer_start(core->timers, &cache->prefetch.timer,
		    delay + random_below(&core->random, spread), fetch_table);
}

static void keep(struct path_cache *cache, const uint8_t *record)
{
	struct path_entry *entry;
	struct path_key key;

	make_key(&key, record);
	entry = path_entry_find(cache, &key);
	if (!entry)
		entry = path_entry_add(cache, &key);
	if (!entry)
		return;
	entry->found = true;
	entry->fetched = port_now(cache->client->port);
	memcpy(entry->record, record, PATH_RECORD_SIZE);
}

static void table_done(struct sa_request *request, const struct sa_answer *answer)
{
	struct path_cache *cache = container_of(request, struct path_cache, prefetch.request);

	if (answer->error) {
		schedule(cache, RETRY_PAUSE, RETRY_PAUSE);
		return;
	}
	for (size_t i = 0; i < MIN(answer->count, cache->capacity); i++)
		keep(cache, sa_answer_record(answer, i));
	schedule(cache, MAX(cache->lifetime / 2, SECOND), cache->lifetime / 3);
}

static void fetch_table(struct timer *timer)
{
	struct path_cache *cache = container_of(timer, struct path_cache, prefetch.timer);
	struct sa_query query = { .method = UMAD_SA_METHOD_GET_TABLE,
				  .attribute = UMAD_SA_ATTR_PATH_REC };
	struct node_port *local = cache->client->local;
	uint8_t sgid[GID_SIZE];

	if (port_state(local) != PORT_ACTIVE)
		return; /* the event will start it again */
	port_gid(local, sgid);
	sa_query_set(&query, path_record, sgid, sgid);
	sa_query_set(&query, path_record, reversible, true);
	sa_query_set(&query, path_record, path_count, 1);
	cache->prefetch.request.done = table_done;
	if (sa_send(cache->client, &cache->prefetch.request, &query))
		schedule(cache, RETRY_PAUSE, RETRY_PAUSE);
	else
		cache->stats.queries++;
}

void prefetch_restart(struct path_cache *cache)
{
	sa_cancel(&cache->prefetch.request);
	timer_stop(cache->client->port->core->timers, &cache->prefetch.timer);
	if (cache->prefetch.on)
		schedule(cache, 0, RESTART_SPREAD);
}

void path_cache_set_prefetch(struct path_cache *cache, bool on)
{
	if (cache->prefetch.on == on)
		return;
	cache->prefetch.on = on;
	prefetch_restart(cache);
}
