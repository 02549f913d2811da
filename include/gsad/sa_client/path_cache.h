/*
 * The paths of one port, kept so that the SA is asked once for each. An entry is keyed on the whole
 * query, and identical queries in flight become one. Entries expire; a port event drops them all,
 * and the SA's Report that a port has gone drops those that lead there.
 *
 * Whatever the cache cannot answer soon it declines, and the asker goes to the SA itself.
 */
#pragma once

#include "gsad/sa_client/client.h"

/* How long an asker waits for the SA at most. The kernel gives us twice that. */
#define PATH_CACHE_PATIENCE SECOND

struct path_cache_stats {
	uint64_t requests;
	uint64_t hits;	   /* answered from an entry */
	uint64_t declined; /* at once, or after a wait */
	uint64_t queries;  /* sent to the SA, tables included */
};

struct path_cache {
	/* The caller fills in these. The lifetime may be changed at any time. */
	uint32_t capacity;
	uint64_t lifetime;
	/* Once for each request, perhaps from inside it: a PathRecord, or NULL to decline. */
	void (*answer)(struct path_cache *cache, uint32_t token, const uint8_t *record);

	struct sa_client *client; /* NULL while stopped */
	struct path_cache_stats stats;
	struct map by_key;  /* its count is the number of entries */
	struct map by_peer; /* from a GUID to one of the entries that lead there */
	struct list by_use; /* the least recent first */
	struct port_listener listener;
	struct sa_registration departures;
	struct {
		bool on;
		struct timer timer;
		struct sa_request request;
	} prefetch;
};

void path_cache_start(struct path_cache *cache, struct sa_client *client);
/* Declines what is waiting. Does nothing to a zeroed or stopped one. */
void path_cache_stop(struct path_cache *cache);

/* Asks for the Reports, unless it has. Returns as sa_register(); the cache runs either way. */
int path_cache_subscribe(struct path_cache *cache);

/* @query is a Get of one PathRecord, with a DGID. */
void path_cache_resolve(struct path_cache *cache, const struct sa_query *query, uint32_t token);

/*
 * Keeps a table of all the port's paths, fetched anew before it expires. The table knows nothing
 * of services, so it answers for any service ID.
 */
void path_cache_set_prefetch(struct path_cache *cache, bool on);
