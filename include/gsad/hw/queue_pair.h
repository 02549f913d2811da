/* A reliable connected queue pair for small messages, on the event loop. */
#pragma once

#include <rdma/rdma_cma.h>

#include "gsad/cm/cm.h"
#include "gsad/io/loop.h"

#define QUEUE_PAIR_MESSAGE_SIZE 1024
#define QUEUE_PAIR_INLINE_SIZE 128
#define QUEUE_PAIR_RECEIVES 4

/* What the pairs of one verbs context share, so that none needs a descriptor. */
struct queue_pair_device {
	struct ibv_pd *pd; /* NULL while closed */
	struct ibv_comp_channel *channel;
	struct event *readable;
};

/* Embedded in its owner, zeroed, with the callbacks filled in. */
struct queue_pair {
	/* Returns whether to send the message back. It must not close the pair. */
	bool (*received)(struct queue_pair *pair, const uint8_t *data, size_t length);
	/* It may close the pair. The flush that follows a disconnection is no failure. */
	void (*failed)(struct queue_pair *pair, enum ibv_wc_status status);

	struct rdma_cm_id *id;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	uint32_t inline_size;
	uint8_t (*slots)[QUEUE_PAIR_MESSAGE_SIZE]; /* one for each receive, and one to send from */
};

/* Does nothing to an open one. */
int queue_pair_device_open(struct queue_pair_device *device, struct loop *loop,
			   struct ibv_context *verbs, struct error *error);
/* Close its pairs first. Does nothing to a zeroed or closed one. */
void queue_pair_device_close(struct queue_pair_device *device);

/* A pair that librdmacm connects. */
int queue_pair_open_for_id(struct queue_pair *pair, struct queue_pair_device *device,
			   struct rdma_cm_id *id, struct error *error);

/* A pair for gsad's own CM. It is ready to send after queue_pair_connect(). */
int queue_pair_open(struct queue_pair *pair, struct queue_pair_device *device, uint8_t port_number,
		    uint16_t pkey_index, struct error *error);
int queue_pair_connect(struct queue_pair *pair, const struct cm_connection *connection,
		       uint32_t local_psn, struct error *error);

/* One message at a time, of up to QUEUE_PAIR_MESSAGE_SIZE. Returns 0 or a negative errno. */
int queue_pair_send(struct queue_pair *pair, const void *data, size_t length);

/* Does nothing to a zeroed or closed one. */
void queue_pair_close(struct queue_pair *pair);
