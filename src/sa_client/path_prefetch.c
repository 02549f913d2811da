/*
 * A table costs the SA a path to every port, so a round of all nodes costs the square of the
 * subnet's size. Hence the size is learnt first, from the top LID of the nearest switch.
 */
#include "path_entry.h"

/* What all nodes together ask of the SA, on average over a round. */
#define PATHS_PER_SECOND 50000
#define LEAST_ROUND (5 * SECOND)
#define FIRST_PAUSE (30 * SECOND)
#define LONGEST_PAUSE (3600 * SECOND)

#define PATH(field) SA_COMPONENT(path_record, field)
#define KEY_MASK (PATH(dgid) | PATH(sgid) | PATH(pkey))
/* What a query may also have, if it asks for the default class of service. */
#define OTHER_MASK                                                                     \
	(PATH_SERVICE_ID | PATH(reversible) | PATH(path_count) | PATH(traffic_class) | \
	 PATH(qos_class))

static void ask_for_link(struct timer *timer);
static void ask_for_table(struct timer *timer);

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

static struct path_cache *cache_of(struct sa_request *request)
{
	return container_of(request, struct path_cache, prefetch.request);
}

static void schedule(struct path_cache *cache, uint64_t delay, uint64_t spread,
		     void (*step)(struct timer *timer))
{
	struct core *core = cache->client->port->core;

	timer_start(core->timers, &cache->prefetch.timer,
		    delay + random_below(&core->random, spread), step);
}

static void back_off(struct path_cache *cache, enum prefetch_trouble trouble)
{
	struct prefetch *prefetch = &cache->prefetch;

	prefetch->trouble = trouble;
	schedule(cache, prefetch->pause, prefetch->pause, ask_for_link);
	prefetch->pause = MIN(2 * prefetch->pause, LONGEST_PAUSE);
}

static void ask(struct path_cache *cache, const struct sa_query *query,
		void (*done)(struct sa_request *request, const struct sa_answer *answer))
{
	cache->prefetch.request.done = done;
	if (sa_send(cache->client, &cache->prefetch.request, query))
		back_off(cache, PREFETCH_FAILED);
	else
		cache->stats.queries++;
}

static void probe_done(struct sa_request *request, const struct sa_answer *answer)
{
	back_off(cache_of(request), answer->error ? PREFETCH_FAILED : PREFETCH_IGNORED);
}

/* Under the enhanced trust model an SA drops most queries that have no key. */
static void fail(struct path_cache *cache, int error)
{
	struct sa_query probe;

	sa_query_class(&probe);
	if (error == -ETIMEDOUT)
		ask(cache, &probe, probe_done);
	else
		back_off(cache, PREFETCH_FAILED);
}

/* False if the subnet is too large, which it stays until the port or the limit changes. */
static bool set_size(struct path_cache *cache, size_t ports)
{
	cache->prefetch.subnet_size = (uint32_t)ports;
	if (ports <= cache->prefetch.limit)
		return true;
	cache->prefetch.trouble = PREFETCH_TOO_LARGE;
	return false;
}

static uint64_t round_length(const struct path_cache *cache)
{
	uint64_t ports = cache->prefetch.subnet_size;

	return MAX(ports * ports * (SECOND / PATHS_PER_SECOND), LEAST_ROUND);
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
	struct path_cache *cache = cache_of(request);

	if (answer->error) {
		fail(cache, answer->error);
		return;
	}
	if (!set_size(cache, answer->count))
		return;
	for (size_t i = 0; i < answer->count; i++)
		keep(cache, sa_answer_record(answer, i));
	cache->prefetch.trouble = PREFETCH_FINE;
	cache->prefetch.pause = FIRST_PAUSE;
	schedule(cache, MAX(cache->lifetime / 2, round_length(cache)), cache->lifetime / 3,
		 ask_for_table);
}

static void ask_for_table(struct timer *timer)
{
	struct path_cache *cache = container_of(timer, struct path_cache, prefetch.timer);
	struct sa_query query = { .method = UMAD_SA_METHOD_GET_TABLE,
				  .attribute = UMAD_SA_ATTR_PATH_REC };
	uint8_t sgid[GID_SIZE];

	port_gid(cache->client->local, sgid);
	sa_query_set(&query, path_record, sgid, sgid);
	sa_query_set(&query, path_record, reversible, true);
	sa_query_set(&query, path_record, path_count, 1);
	ask(cache, &query, table_done);
}

/* A refusal means that there is no switch, or none that this port may see. */
static void switch_done(struct sa_request *request, const struct sa_answer *answer)
{
	struct path_cache *cache = cache_of(request);
	const struct node_port *local = cache->client->local;
	uint16_t top = answer->error ? port_lid(local) : switch_record_linear_top(answer->records);

	if (answer->error && answer->error != -EREMOTEIO)
		fail(cache, answer->error);
	else if (set_size(cache, top / port_lid_count(local)))
		schedule(cache, 0, round_length(cache), ask_for_table);
}

static void link_done(struct sa_request *request, const struct sa_answer *answer)
{
	struct sa_query query = { .method = UMAD_METHOD_GET,
				  .attribute = UMAD_SA_ATTR_SWITCH_INFO_REC };

	if (answer->error) {
		switch_done(request, answer);
		return;
	}
	sa_query_set(&query, switch_record, lid, link_record_to_lid(answer->records));
	ask(cache_of(request), &query, switch_done);
}

static void ask_for_link(struct timer *timer)
{
	struct path_cache *cache = container_of(timer, struct path_cache, prefetch.timer);
	struct sa_query query = { .method = UMAD_METHOD_GET, .attribute = UMAD_SA_ATTR_LINK_REC };
	const struct node_port *local = cache->client->local;

	if (port_state(local) != PORT_ACTIVE)
		return; /* the event will start it again */
	sa_query_set(&query, link_record, from_lid, port_lid(local));
	sa_query_set(&query, link_record, from_port, local->number);
	ask(cache, &query, link_done);
}

void prefetch_restart(struct path_cache *cache)
{
	struct prefetch *prefetch = &cache->prefetch;

	sa_cancel(&prefetch->request);
	timer_stop(cache->client->port->core->timers, &prefetch->timer);
	prefetch->trouble = PREFETCH_FINE;
	prefetch->pause = FIRST_PAUSE;
	if (prefetch->limit)
		schedule(cache, sa_client_turn(cache->client), 0, ask_for_link);
}

void path_cache_set_prefetch(struct path_cache *cache, uint32_t limit)
{
	limit = MIN(limit, cache->capacity);
	if (cache->prefetch.limit == limit)
		return;
	cache->prefetch.limit = limit;
	prefetch_restart(cache);
}

const char *path_cache_prefetch_trouble(const struct path_cache *cache)
{
	static const char *const texts[] = {
		[PREFETCH_TOO_LARGE] = "not prefetching: the subnet has more ports than "
				       "PrefetchLimit or CacheEntries in [sa]",
		[PREFETCH_FAILED] = "the SA gives no table of paths; trying again later",
		[PREFETCH_IGNORED] = "the SA answers, but ignores what prefetching asks; under its "
				     "enhanced trust model that takes ClientKey in [sa]",
	};

	return NAME_IN(texts, cache->prefetch.trouble, NULL);
}
