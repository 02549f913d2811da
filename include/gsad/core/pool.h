/* The one pool of MAD buffers. It grows in steps up to its ceiling, and never shrinks. */
#pragma once

#include "gsad/core/mad.h"
#include "gsad/core/settings.h"
#include "gsad/util/error.h"

struct pool {
	const struct gsa_settings *settings;
	struct pool_chunk *chunks;
	struct list free;
	uint32_t ports;
	uint64_t preallocated; /* for all ports together, were there no ceiling */
	uint32_t size;
	uint32_t in_use;
	uint32_t peak;
	uint32_t reserved; /* all reserves together */
	uint32_t owed;	   /* the part of them that is not in use */
};

/* One queue pair's part of the pool. Nobody else can take its reserve. */
struct pool_share {
	struct pool *pool;
	uint32_t reserve;
	uint32_t held;
	uint32_t preallocated;
};

/* @settings must outlive the pool. */
void pool_init(struct pool *pool, const struct gsa_settings *settings);
void pool_destroy(struct pool *pool);

/* Adds the buffers of a port with these settings, and splits its reserve between QP0 and QP1. */
int pool_join(struct pool *pool, struct pool_share shares[static 2],
	      const struct gsa_settings *settings, struct error *error);
/* The shares must hold no buffer. */
void pool_leave(struct pool_share shares[static 2]);

/* A zeroed MAD of one packet, or NULL. */
struct mad *pool_take(struct pool_share *share);

/* Counts @mad towards *@queue, and no longer towards any other, until it is freed. */
static inline void mad_charge(struct mad *mad, uint32_t *queue)
{
	if (mad->queue)
		--*mad->queue;
	mad->queue = queue;
	if (queue)
		++*queue;
}

/*
 * For a MAD that has long to wait: moves it to the heap, where it counts towards no queue, and
 * gives its buffer back. Returns its new address; or NULL without memory, and leaves it as it was.
 */
struct mad *mad_set_aside(struct mad *mad);

void mad_free(struct mad *mad);
