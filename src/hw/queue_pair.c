#include "gsad/hw/queue_pair.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "gsad/node/tables.h"

#define SEND_SLOT QUEUE_PAIR_RECEIVES
#define SLOTS (QUEUE_PAIR_RECEIVES + 1)
#define SLOTS_SIZE ((size_t)SLOTS * QUEUE_PAIR_MESSAGE_SIZE)

/* Codes: an ACK may take 134 ms however short the path, and a full peer is retried in 0.64 ms. */
#define MIN_ACK_TIMEOUT 15
#define MAX_ACK_TIMEOUT 31
#define MIN_RNR_TIMER 12

static int fail(struct error *error, int code, const char *what)
{
	return error_set(error, EIO, "cannot %s: %s%s", what, strerror(code),
			 code == ENOMEM ? "; is the limit on locked memory too low?" : "");
}

static struct ibv_sge slot_piece(struct queue_pair *pair, uint64_t slot, uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)pair->slots[slot], length, pair->mr->lkey };
}

static int post_receive(struct queue_pair *pair, uint64_t slot)
{
	struct ibv_sge piece = slot_piece(pair, slot, QUEUE_PAIR_MESSAGE_SIZE);
	struct ibv_recv_wr request = { .wr_id = slot, .sg_list = &piece, .num_sge = 1 }, *bad;

	return -ibv_post_recv(pair->qp, &request, &bad);
}

static int post_send(struct queue_pair *pair, uint64_t slot, uint32_t length)
{
	struct ibv_sge piece = slot_piece(pair, slot, length);
	struct ibv_send_wr *bad;
	struct ibv_send_wr request = {
		.wr_id = slot,
		.sg_list = &piece,
		.num_sge = length > 0, /* some adapters read a length of 0 as 2 GiB */
		.opcode = IBV_WR_SEND,
		.send_flags = length <= pair->inline_size ? IBV_SEND_INLINE : 0,
	};

	return -ibv_post_send(pair->qp, &request, &bad);
}

int queue_pair_send(struct queue_pair *pair, const void *data, size_t length)
{
	if (length > QUEUE_PAIR_MESSAGE_SIZE)
		return -EMSGSIZE;
	memcpy(pair->slots[SEND_SLOT], data, length);
	return post_send(pair, SEND_SLOT, (uint32_t)length);
}

/* An echo goes out from the slot that it came into, which then receives again. */
static int complete(struct queue_pair *pair, const struct ibv_wc *done)
{
	uint64_t slot = done->wr_id;

	if (done->opcode & IBV_WC_RECV && pair->received(pair, pair->slots[slot], done->byte_len))
		return post_send(pair, slot, done->byte_len);
	return slot == SEND_SLOT ? 0 : post_receive(pair, slot);
}

/* One batch, which is all that the queue holds: a busy peer must not keep the loop. */
static enum ibv_wc_status drain(struct queue_pair *pair)
{
	struct ibv_wc done[SLOTS];
	int count = ibv_poll_cq(pair->cq, ARRAY_SIZE(done), done);

	for (int i = 0; i < count; i++) {
		if (done[i].status == IBV_WC_WR_FLUSH_ERR)
			continue;
		if (done[i].status != IBV_WC_SUCCESS)
			return done[i].status;
		if (complete(pair, &done[i]))
			return IBV_WC_LOC_QP_OP_ERR;
	}
	return count < 0 ? IBV_WC_GENERAL_ERR : IBV_WC_SUCCESS;
}

static void readable(evutil_socket_t fd UNUSED, short what UNUSED, void *context)
{
	struct queue_pair_device *device = context;
	enum ibv_wc_status status;
	struct ibv_cq *cq;
	struct queue_pair *pair;

	if (ibv_get_cq_event(device->channel, &cq, (void **)&pair)) {
		/* The device has gone, and its descriptor would be readable for ever. */
		if (errno != EAGAIN && errno != EINTR)
			event_del(device->readable);
		return;
	}
	ibv_ack_cq_events(cq, 1);
	status = ibv_req_notify_cq(cq, 0) ? IBV_WC_GENERAL_ERR : drain(pair);
	if (status != IBV_WC_SUCCESS)
		pair->failed(pair, status);
}

static int device_create(struct queue_pair_device *device, struct loop *loop,
			 struct ibv_context *verbs, struct error *error)
{
	device->pd = ibv_alloc_pd(verbs);
	if (!device->pd)
		return fail(error, errno, "allocate a protection domain");
	device->channel = ibv_create_comp_channel(verbs);
	if (!device->channel || fcntl(device->channel->fd, F_SETFL, O_NONBLOCK))
		return fail(error, errno, "create a completion channel");
	device->readable =
		event_new(loop->base, device->channel->fd, EV_READ | EV_PERSIST, readable, device);
	if (!device->readable || event_add(device->readable, NULL))
		return error_no_memory(error);
	return 0;
}

int queue_pair_device_open(struct queue_pair_device *device, struct loop *loop,
			   struct ibv_context *verbs, struct error *error)
{
	int err = device->pd ? 0 : device_create(device, loop, verbs, error);

	if (err)
		queue_pair_device_close(device);
	return err;
}

void queue_pair_device_close(struct queue_pair_device *device)
{
	if (device->readable)
		event_free(device->readable);
	if (device->channel)
		ibv_destroy_comp_channel(device->channel);
	if (device->pd)
		ibv_dealloc_pd(device->pd);
	*device = (struct queue_pair_device){ 0 };
}

static struct ibv_qp *create_qp(struct queue_pair *pair, struct ibv_pd *pd)
{
	struct ibv_qp_init_attr attributes = {
		.send_cq = pair->cq,
		.recv_cq = pair->cq,
		.cap = {
			.max_send_wr = SLOTS,
			.max_recv_wr = QUEUE_PAIR_RECEIVES,
			.max_send_sge = 1,
			.max_recv_sge = 1,
			.max_inline_data = pair->inline_size,
		},
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = true,
	};

	if (!pair->id)
		return ibv_create_qp(pd, &attributes);
	return rdma_create_qp(pair->id, pd, &attributes) ? NULL : pair->id->qp;
}

static int create(struct queue_pair *pair, struct queue_pair_device *device, struct error *error)
{
	/* Pages of their own, since a forked child does not get those that are registered. */
	void *slots =
		mmap(NULL, SLOTS_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (slots == MAP_FAILED)
		return error_no_memory(error);
	pair->slots = slots;
	pair->mr = ibv_reg_mr(device->pd, pair->slots, SLOTS_SIZE, IBV_ACCESS_LOCAL_WRITE);
	if (!pair->mr)
		return fail(error, errno, "register memory");
	pair->cq = ibv_create_cq(device->pd->context, SLOTS, pair, device->channel, 0);
	if (!pair->cq || ibv_req_notify_cq(pair->cq, 0))
		return fail(error, errno, "create a completion queue");

	/* No query tells how much a device can send inline. */
	for (pair->inline_size = QUEUE_PAIR_INLINE_SIZE;; pair->inline_size /= 2) {
		pair->qp = create_qp(pair, device->pd);
		if (pair->qp)
			return 0;
		if (!pair->inline_size)
			return fail(error, errno, "create a queue pair");
	}
}

/* Closes the pair if this fails, or if @err says that an earlier step did. */
static int finish_opening(struct queue_pair *pair, int err, struct error *error)
{
	for (uint64_t slot = 0; slot < QUEUE_PAIR_RECEIVES && !err; slot++) {
		err = post_receive(pair, slot);
		if (err)
			err = fail(error, -err, "post a receive");
	}
	if (err)
		queue_pair_close(pair);
	return err;
}

int queue_pair_open_for_id(struct queue_pair *pair, struct queue_pair_device *device,
			   struct rdma_cm_id *id, struct error *error)
{
	pair->id = id;
	return finish_opening(pair, create(pair, device, error), error);
}

static int modify(struct queue_pair *pair, struct ibv_qp_attr *attributes, int mask,
		  struct error *error)
{
	int code = ibv_modify_qp(pair->qp, attributes, IBV_QP_STATE | mask);

	return code ? fail(error, code, "set up the queue pair for this path") : 0;
}

int queue_pair_open(struct queue_pair *pair, struct queue_pair_device *device, uint8_t port_number,
		    uint16_t pkey_index, struct error *error)
{
	struct ibv_qp_attr attributes = {
		.qp_state = IBV_QPS_INIT,
		.pkey_index = pkey_index,
		.port_num = port_number,
	};
	int err = create(pair, device, error);

	if (!err)
		err = modify(pair, &attributes,
			     IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS, error);
	return finish_opening(pair, err, error);
}

static struct ibv_ah_attr address_of(const struct cm_connection *connection)
{
	const struct cm_path *path = &connection->path;
	struct ibv_ah_attr address = {
		.dlid = path->remote_lid,
		.sl = path->sl,
		.src_path_bits = (uint8_t)(path->local_lid & (port_lid_count(connection->local) - 1)),
		.static_rate = path->rate,
		.port_num = connection->local->number,
		.is_global = connection->peer.global,
		.grh = {
			.flow_label = path->flow_label,
			.sgid_index = connection->peer.gid_index,
			.hop_limit = path->hop_limit,
			.traffic_class = path->traffic_class,
		},
	};

	memcpy(address.grh.dgid.raw, path->remote_gid, GID_SIZE);
	return address;
}

int queue_pair_connect(struct queue_pair *pair, const struct cm_connection *connection,
		       uint32_t local_psn, struct error *error)
{
	const struct cm_path *path = &connection->path;
	struct ibv_qp_attr attributes = {
		.qp_state = IBV_QPS_RTR,
		.ah_attr = address_of(connection),
		.path_mtu = path->mtu,
		.dest_qp_num = connection->remote_endpoint.qpn,
		/* Each end names the sequence number that it expects, not the one that it sends. */
		.rq_psn = local_psn,
		.sq_psn = connection->remote_endpoint.psn,
		.min_rnr_timer = MIN_RNR_TIMER,
		.timeout =
			(uint8_t)MIN(MAX(path->packet_life + 1, MIN_ACK_TIMEOUT), MAX_ACK_TIMEOUT),
		.retry_cnt = CM_TRANSPORT_RETRIES,
		.rnr_retry = CM_RNR_RETRIES,
	};
	int err = modify(pair, &attributes,
			 IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				 IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
			 error);

	if (err)
		return err;
	attributes.qp_state = IBV_QPS_RTS;
	return modify(pair, &attributes,
		      IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			      IBV_QP_MAX_QP_RD_ATOMIC,
		      error);
}

void queue_pair_close(struct queue_pair *pair)
{
	if (pair->qp && pair->id)
		rdma_destroy_qp(pair->id);
	else if (pair->qp)
		ibv_destroy_qp(pair->qp);
	if (pair->cq)
		ibv_destroy_cq(pair->cq);
	if (pair->mr)
		ibv_dereg_mr(pair->mr);
	if (pair->slots)
		munmap(pair->slots, SLOTS_SIZE);
	pair->slots = NULL;
	pair->id = NULL;
	pair->qp = NULL;
	pair->cq = NULL;
	pair->mr = NULL;
}
