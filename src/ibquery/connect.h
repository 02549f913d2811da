/* ibquery connect: the same four steps, by either of two routes. */
#pragma once

#include "gsad/hw/queue_pair.h"
#include "query.h"

/* rdma_server takes no more. */
#define TOKEN_SIZE 16

enum probe_step {
	STEP_PATH,
	STEP_CONNECT,
	STEP_ECHO,
	STEP_DISCONNECT,
	STEP_COUNT,
};

/* A route's state begins with this. */
struct probe {
	struct query *query;
	const char *destination;
	uint64_t service_id;
	uint64_t wait; /* for each attempt */
	uint8_t retries;
	uint8_t token[TOKEN_SIZE]; /* sent as private data, and then as a message */

	char outcome[128]; /* of the latest step that succeeded */
	int reject_reason; /* 0 unless the peer gave one */
	bool peer_echoes;  /* it gave back the private data */
	bool ended;	   /* the connection is over */

	struct queue_pair_device device;
	struct queue_pair pair;
	bool pair_done;
	enum ibv_wc_status pair_status;
	bool reply_matches;
	size_t reply_length;
};

struct probe_route {
	const char *name;
	size_t size;
	/* Checks DEST, and gets ready. It is not timed. */
	int (*open)(struct probe *probe);
	int (*steps[STEP_COUNT])(struct probe *probe);
	/* Also after a failure, at any step. */
	void (*close)(struct probe *probe);
};

extern const struct probe_route cm_route, rdmacm_route;

/* Records the outcome of a step, and returns 0. */
int probe_succeed(struct probe *probe, const char *format, ...) PRINTF(2, 3);

/* Fails with the peer's reason, and with its private data if that is text. */
int probe_rejected(struct probe *probe, uint16_t reason, const uint8_t *private, size_t size);

/* As query_wait(), but it also returns 0 once @time has passed. */
int probe_wait(struct probe *probe, const bool *done, uint64_t time);

/* Over probe->pair. */
int probe_echo(struct probe *probe);

static inline uint64_t probe_patience(const struct probe *probe)
{
	return probe->wait * (probe->retries + 1);
}
