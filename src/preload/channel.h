/* The inside of a channel: channel_table.c finds and frees them, and channel.c works the ring. */
#pragma once

#include <pthread.h>

#include "gsad/attach/spin.h"
#include "preload.h"

/* Shared with forked children, which use the same ring, but not with gsad. */
struct channel_cursors {
	pthread_mutex_t send_lock;
	uint32_t requests_written;
	uint32_t requests_read; /* as last seen */
	uint32_t sends_timed;	/* how many sends have had a timeout */
	uint32_t sends_settled; /* as last seen */

	alignas(RING_CACHE_LINE) pthread_mutex_t receive_lock;
	uint32_t deliveries_read;
	struct spin spin;

	_Atomic pthread_t last_sender;
	atomic_uint header_form;
};

struct channel {
	atomic_uint references;
	_Atomic int fd; /* -1 once closed, since the number may then mean another file */
	struct ring *ring;
	struct channel_cursors *cursors;
	atomic_uint *sharers; /* of those two mappings: a channel for each copy of the descriptor */
	_Atomic ino_t inode;  /* of the socket */
};

#pragma GCC visibility push(hidden)

/* Wakes gsad. Returns 0, or -EIO if it has gone. */
int channel_ring_doorbell(struct channel *channel);

#pragma GCC visibility pop
