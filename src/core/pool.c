#include "gsad/core/pool.h"

#include <inttypes.h>
#include <stdlib.h>

/* QP0's part of a port's reserve, so that a flood on QP1 cannot starve subnet management. */
#define SMI_RESERVE_DIVISOR 4

struct pool_chunk {
	struct pool_chunk *next;
	struct mad buffers[];
};

void pool_init(struct pool *pool, const struct gsa_settings *settings)
{
	*pool = (struct pool){ .settings = settings };
	list_init(&pool->free);
}

void pool_destroy(struct pool *pool)
{
	while (pool->chunks) {
		struct pool_chunk *chunk = pool->chunks;

		pool->chunks = chunk->next;
		free(chunk);
	}
}

/* Grows to @size, or as near as the ceiling allows. */
static int grow(struct pool *pool, uint64_t size)
{
	struct pool_chunk *chunk;
	uint32_t count;

	size = MIN(size, pool->settings->max_buffers);
	if (size <= pool->size)
		return 0;
	count = (uint32_t)size - pool->size;
	chunk = malloc(sizeof(*chunk) + count * sizeof(chunk->buffers[0]));
	if (!chunk)
		return -ENOMEM;

	for (uint32_t i = 0; i < count; i++)
		list_append(&pool->free, &chunk->buffers[i].link);
	chunk->next = pool->chunks;
	pool->chunks = chunk;
	pool->size += count;
	return 0;
}

int pool_join(struct pool *pool, struct pool_share shares[static 2],
	      const struct gsa_settings *settings, struct error *error)
{
	uint32_t reserve = settings->reserve_per_port;
	uint32_t smi_reserve = DIV_ROUND_UP(reserve, SMI_RESERVE_DIVISOR);
	uint64_t needed = (uint64_t)pool->reserved + reserve;

	if (needed > pool->settings->max_buffers)
		return error_set(error, ENOBUFS,
				 "the reserves of %" PRIu32 " ports need %" PRIu64
				 " buffers, but MaxRecvBuffers is %" PRIu32
				 "; raise it, or lower MinBuffersToPostPerPort",
				 pool->ports + 1, needed, pool->settings->max_buffers);
	if (grow(pool, MAX(needed, pool->preallocated + settings->buffers_per_port)))
		return error_no_memory(error);

	shares[QP_SMI] = (struct pool_share){ .pool = pool, .reserve = smi_reserve };
	shares[QP_GSI] = (struct pool_share){ .pool = pool, .reserve = reserve - smi_reserve };
	shares[QP_GSI].preallocated = settings->buffers_per_port;
	pool->preallocated += settings->buffers_per_port;
	pool->ports++;
	pool->reserved += reserve;
	pool->owed += reserve;
	return 0;
}

void pool_leave(struct pool_share shares[static 2])
{
	struct pool *pool = shares[QP_SMI].pool;
	uint32_t reserve = shares[QP_SMI].reserve + shares[QP_GSI].reserve;

	pool->preallocated -= shares[QP_GSI].preallocated;
	pool->ports--;
	pool->reserved -= reserve;
	pool->owed -= reserve;
}

static bool can_spare(const struct pool *pool, uint32_t kept_back)
{
	return pool->size - pool->in_use > kept_back;
}

struct mad *pool_take(struct pool_share *share)
{
	struct pool *pool = share->pool;
	bool from_reserve = share->held < share->reserve;
	uint32_t kept_back = from_reserve ? 0 : pool->owed;
	struct mad *mad;

	if (!can_spare(pool, kept_back) &&
	    (grow(pool, (uint64_t)pool->size + pool->settings->buffers_per_port) ||
	     !can_spare(pool, kept_back)))
		return NULL;

	pool->owed -= from_reserve;
	pool->in_use++;
	pool->peak = MAX(pool->peak, pool->in_use);
	share->held++;

	/* The last one freed is still in the cache. */
	mad = container_of(pool->free.prev, struct mad, link);
	list_remove(&mad->link);
	*mad = (struct mad){
		.data = mad->packet,
		.length = MAD_SIZE,
		.share = share,
		.capacity = MAD_SIZE,
	};
	return mad;
}

static void give_back(struct pool_share *share, struct mad *mad)
{
	struct pool *pool = share->pool;

	share->held--;
	pool->owed += share->held < share->reserve;
	pool->in_use--;
	list_append(&pool->free, &mad->link);
}

struct mad *mad_set_aside(struct mad *mad)
{
	struct mad *copy;

	mad_charge(mad, NULL);
	if (!mad->share)
		return mad;
	copy = malloc(sizeof(*copy));
	if (!copy)
		return NULL;
	*copy = *mad;
	copy->share = NULL;
	if (mad->data == mad->packet)
		copy->data = copy->packet;
	give_back(mad->share, mad);
	return copy;
}

void mad_free(struct mad *mad)
{
	mad_shrink(mad);
	mad_charge(mad, NULL);
	if (mad->share)
		give_back(mad->share, mad);
	else
		free(mad);
}
