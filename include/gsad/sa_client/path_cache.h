/*
 * The paths of one port, kept so that the SA is asked once for each. An entry is keyed on the whole
 * query, and identical queries in flight become one. Entries expire; a port event drops them all.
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

enum prefetch_trouble {
	PREFETCH_FINE,
	PREFETCH_TOO_LARGE,
	PREFETCH_FAILED,
	PREFETCH_IGNORED, /* by an SA that answers other queries */
};

struct prefetch {
	uint32_t limit;	      /* the most ports that it is done for; 0 while it is off */
	uint32_t subnet_size; /* in ports, as last learnt */
	enum prefetch_trouble trouble;
	uint64_t pause; /* after the next failure */
	struct timer timer;
	struct sa_request request;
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
	struct prefetch prefetch;
};

void path_cache_start(struct path_cache *cache, struct sa_client *client);
/* Declines what is waiting. Does nothing to a zeroed or stopped one. */
void path_cache_stop(struct path_cache *cache);

/* For the SA's Report that a port has gone: drops the paths that lead there. */
void path_cache_forget_peer(struct path_cache *cache, const uint8_t gid[static GID_SIZE]);

/* @query is a Get of one PathRecord, with a DGID. */
void path_cache_resolve(struct path_cache *cache, const struct sa_query *query, uint32_t token);

/*
 * Keeps a table of all the port's paths, on a subnet of up to @limit ports; 0 turns that off.
 * The table knows nothing of services, so it answers for any service ID.
 */
void path_cache_set_prefetch(struct path_cache *cache, uint32_t limit);

/* Why there is no table, and what to do; or NULL. */
const char *path_cache_prefetch_trouble(const struct path_cache *cache);
