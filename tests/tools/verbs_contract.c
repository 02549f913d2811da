/*
 * verbs_contract DEVICE DEVICE [PATTERN]
 *
 * What queue pairs must do, between the first ports of two devices. The tests whose names match
 * PATTERN are left out. Soft-RoCE passes all but the strict ones, so they ask for the right things.
 */
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "gsad/util/macros.h"
#include "gsad/util/random.h"
#include "support/test.h"

#define BUFFER_SIZE (3U << 20)
#define DEPTH 64
#define GRH_ROOM 40
#define QKEY 0x11111111
#define FIRST_PSN 0xfffffe /* so that the numbers wrap */
#define ALL_ACCESS                                                                   \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
	 IBV_ACCESS_REMOTE_ATOMIC)

struct end {
	struct ibv_context *context;
	struct ibv_port_attr port;
	struct ibv_pd *pd;
	uint8_t *buffer;
	struct ibv_mr *mr;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
};

static struct end a, b;

static void open_end(struct end *end, const char *name)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	for (size_t i = 0; devices && devices[i]; i++)
		if (!strcmp(ibv_get_device_name(devices[i]), name))
			end->context = ibv_open_device(devices[i]);
	ibv_free_device_list(devices);
	end->buffer =
		mmap(NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!end->context || ibv_query_port(end->context, 1, &end->port) ||
	    !(end->pd = ibv_alloc_pd(end->context)) ||
	    !(end->mr = ibv_reg_mr(end->pd, end->buffer, BUFFER_SIZE, ALL_ACCESS)) ||
	    !(end->channel = ibv_create_comp_channel(end->context))) {
		perror(name);
		exit(EXIT_FAILURE);
	}
}

static struct ibv_ah_attr address_of(const struct end *end)
{
	struct ibv_ah_attr address = { .dlid = end->port.lid, .port_num = 1 };

	if (end->port.link_layer == IBV_LINK_LAYER_ETHERNET) {
		address.is_global = true;
		address.grh.hop_limit = 1;
		address.grh.sgid_index = 1;
		assert_int_equal(ibv_query_gid(end->context, 1, 1, &address.grh.dgid), 0);
	}
	return address;
}

static void create(struct end *end, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr wish = { .qp_type = type, .cap = { DEPTH, DEPTH, 4, 4, 0 } };
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qkey = QKEY,
		.qp_access_flags = ALL_ACCESS,
	};

	end->cq = ibv_create_cq(end->context, 2 * DEPTH, NULL, end->channel, 0);
	wish.send_cq = wish.recv_cq = end->cq;
	end->qp = ibv_create_qp(end->pd, &wish);
	assert_non_null(end->qp);
	assert_int_equal(
		ibv_modify_qp(end->qp, &attr,
			      IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				      (type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS)),
		0);
}

struct terms {
	enum ibv_qp_type type;
	uint32_t psn_error;
	uint8_t rnr_retries;
};

static void make_ready(struct end *end, const struct end *peer, struct terms terms)
{
	int receive = IBV_QP_STATE, send = IBV_QP_STATE | IBV_QP_SQ_PSN;
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTR,
		.ah_attr = address_of(peer),
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp->qp_num,
		.rq_psn = FIRST_PSN - terms.psn_error,
		.sq_psn = FIRST_PSN,
		.max_dest_rd_atomic = 4,
		.max_rd_atomic = 4,
		.min_rnr_timer = 12,
		.timeout = terms.psn_error ? 10 : 18,
		.retry_cnt = 6,
		.rnr_retry = terms.rnr_retries,
	};

	if (terms.type != IBV_QPT_UD)
		receive |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	if (terms.type == IBV_QPT_RC) {
		receive |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
		send |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
			IBV_QP_MAX_QP_RD_ATOMIC;
	}
	assert_int_equal(ibv_modify_qp(end->qp, &attr, receive), 0);
	attr.qp_state = IBV_QPS_RTS;
	assert_int_equal(ibv_modify_qp(end->qp, &attr, send), 0);
}

/* The first end's buffer is filled with noise, and the second's with zeros. */
static void connect_ends(struct terms terms)
{
	struct random random = { 1 };

	for (size_t i = 0; i < BUFFER_SIZE; i += sizeof(uint64_t))
		memcpy(a.buffer + i, &(uint64_t){ random_next(&random) }, sizeof(uint64_t));
	memset(b.buffer, 0, BUFFER_SIZE);
	create(&a, terms.type);
	create(&b, terms.type);
	make_ready(&a, &b, terms);
	make_ready(&b, &a, terms);
}

static void connect_reliably(void)
{
	connect_ends((struct terms){ .type = IBV_QPT_RC, .rnr_retries = 7 });
}

static int disconnect(void **state UNUSED)
{
	return ibv_destroy_qp(a.qp) || ibv_destroy_cq(a.cq) || ibv_destroy_qp(b.qp) ||
	       ibv_destroy_cq(b.cq);
}

static struct ibv_sge part(const struct end *end, size_t offset, uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)end->buffer + offset, length, end->mr->lkey };
}

static void post_receive(const struct end *end, size_t offset, uint32_t length)
{
	struct ibv_sge sge = part(end, offset, length);
	struct ibv_recv_wr request = { .wr_id = offset, .sg_list = &sge, .num_sge = 1 }, *bad;

	assert_int_equal(ibv_post_recv(end->qp, &request, &bad), 0);
}

/* From the first end. */
static void post(struct ibv_send_wr request, size_t offset, uint32_t length)
{
	struct ibv_sge sge = part(&a, offset, length);
	struct ibv_send_wr *bad;

	request.send_flags |= IBV_SEND_SIGNALED;
	if (!request.sg_list) {
		request.sg_list = &sge;
		request.num_sge = length ? 1 : 0;
	}
	assert_int_equal(ibv_post_send(a.qp, &request, &bad), 0);
}

static void post_send(size_t offset, uint32_t length)
{
	post((struct ibv_send_wr){ .wr_id = offset, .opcode = IBV_WR_SEND }, offset, length);
}

static struct ibv_send_wr remote(enum ibv_wr_opcode opcode, size_t offset)
{
	return (struct ibv_send_wr){
		.opcode = opcode,
		.wr.rdma = { (uintptr_t)b.buffer + offset, b.mr->rkey },
	};
}

static struct ibv_wc completion(const struct end *end, enum ibv_wc_status status)
{
	struct ibv_wc wc = { .status = IBV_WC_GENERAL_ERR };
	struct ibv_cq *cq;
	void *context;

	while (!ibv_req_notify_cq(end->cq, false) && !ibv_poll_cq(end->cq, 1, &wc)) {
		assert_int_equal(ibv_get_cq_event(end->channel, &cq, &context), 0);
		ibv_ack_cq_events(cq, 1);
	}
	assert_string_equal(ibv_wc_status_str(wc.status), ibv_wc_status_str(status));
	return wc;
}

static enum ibv_qp_state state_of(const struct end *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	assert_int_equal(ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init), 0);
	return attr.qp_state;
}

TEST(a_long_message_is_gathered_and_scattered)
{
	struct ibv_sge from[] = { part(&a, 1, 70001), part(&a, 70002, 0),
				  part(&a, 100003, 1000000) };
	struct ibv_sge to[] = { part(&b, 5, 3), part(&b, 4093, 69998), part(&b, 200001, 1000100) };
	struct ibv_recv_wr receive = { .sg_list = to, .num_sge = 3 }, *bad;

	connect_reliably();
	assert_int_equal(ibv_post_recv(b.qp, &receive, &bad), 0);
	post((struct ibv_send_wr){ .opcode = IBV_WR_SEND, .sg_list = from, .num_sge = 3 }, 0, 0);
	assert_int_equal(completion(&b, IBV_WC_SUCCESS).byte_len, 1070001);
	completion(&a, IBV_WC_SUCCESS);
	assert_memory_equal(b.buffer + 5, a.buffer + 1, 3);
	assert_memory_equal(b.buffer + 4093, a.buffer + 4, 69998);
	assert_memory_equal(b.buffer + 200001, a.buffer + 100003, 1000000);
	assert_int_equal(b.buffer[1200001], 0);
}

TEST(messages_keep_their_order)
{
	connect_reliably();
	for (size_t i = 0; i < DEPTH; i++)
		post_receive(&b, i * 4096, 4096);
	for (uint32_t i = 0; i < DEPTH; i++)
		post_send(i * 4096, i * 60);
	for (size_t i = 0; i < DEPTH; i++) {
		struct ibv_wc wc = completion(&b, IBV_WC_SUCCESS);

		assert_int_equal(wc.wr_id, i * 4096);
		assert_int_equal(wc.byte_len, i * 60);
		assert_memory_equal(b.buffer + i * 4096, a.buffer + i * 4096, i * 60);
		assert_int_equal(completion(&a, IBV_WC_SUCCESS).wr_id, i * 4096);
	}
}

TEST(what_is_written_is_read_back)
{
	struct ibv_send_wr write = remote(IBV_WR_RDMA_WRITE_WITH_IMM, 77);
	struct ibv_wc wc;

	connect_reliably();
	post_receive(&b, 0, 0);
	write.imm_data = htobe32(0x12345678);
	post(write, 3, 1000001);
	post(remote(IBV_WR_RDMA_READ, 77), 2000001, 1000001);

	wc = completion(&b, IBV_WC_SUCCESS);
	assert_int_equal(wc.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
	assert_int_equal(be32toh(wc.imm_data), 0x12345678);
	assert_int_equal(completion(&a, IBV_WC_SUCCESS).opcode, IBV_WC_RDMA_WRITE);
	assert_int_equal(completion(&a, IBV_WC_SUCCESS).opcode, IBV_WC_RDMA_READ);
	assert_memory_equal(b.buffer + 77, a.buffer + 3, 1000001);
	assert_memory_equal(a.buffer + 2000001, a.buffer + 3, 1000001);
}

static uint64_t run_atomic(enum ibv_wr_opcode opcode, uint64_t operand, uint64_t swap)
{
	uint64_t before;

	post((struct ibv_send_wr){ .opcode = opcode,
				   .wr.atomic = { (uintptr_t)b.buffer + 8, operand, swap,
						  b.mr->rkey } },
	     0, sizeof(before));
	completion(&a, IBV_WC_SUCCESS);
	memcpy(&before, a.buffer, sizeof(before));
	return before;
}

TEST(atomics_return_the_old_value)
{
	connect_reliably();
	assert_int_equal(run_atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, 5, 0), 0);
	assert_int_equal(run_atomic(IBV_WR_ATOMIC_CMP_AND_SWP, 4, 100), 5);
	assert_int_equal(run_atomic(IBV_WR_ATOMIC_CMP_AND_SWP, 5, 9), 5);
	assert_int_equal(run_atomic(IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 0), 9);
}

static void expect_refusal(struct ibv_send_wr request)
{
	connect_reliably();
	post(request, 0, 2);
	post_send(0, 1);
	completion(&a, IBV_WC_REM_ACCESS_ERR);
	completion(&a, IBV_WC_WR_FLUSH_ERR);
	assert_int_equal(state_of(&a), IBV_QPS_ERR);
	assert_int_equal(b.buffer[BUFFER_SIZE - 1], 0);
}

TEST(a_write_past_its_region_is_refused)
{
	expect_refusal(remote(IBV_WR_RDMA_WRITE, BUFFER_SIZE - 1));
}

TEST(key_0_opens_nothing)
{
	struct ibv_send_wr request = remote(IBV_WR_RDMA_READ, 0);

	request.wr.rdma.rkey = 0;
	expect_refusal(request);
}

TEST(strictly_an_address_does_not_wrap_into_a_region)
{
	struct ibv_mr *mr = ibv_reg_mr_iova(b.pd, b.buffer, 4096, 0, ALL_ACCESS);

	assert_non_null(mr);
	expect_refusal((struct ibv_send_wr){ .opcode = IBV_WR_RDMA_WRITE,
					     .wr.rdma = { UINT64_MAX, mr->rkey } });
	assert_int_equal(ibv_dereg_mr(mr), 0);
}

TEST(strictly_a_message_too_long_for_its_buffer_fails)
{
	connect_reliably();
	post_receive(&b, 0, 100);
	post_send(0, 101);
	completion(&b, IBV_WC_LOC_LEN_ERR);
	completion(&a, IBV_WC_REM_INV_REQ_ERR);
	assert_int_equal(b.buffer[100], 0);
}

TEST(a_sender_waits_for_a_buffer)
{
	connect_reliably();
	post(remote(IBV_WR_RDMA_WRITE, 0), 0, 1);
	post_send(0, 100);
	completion(&a, IBV_WC_SUCCESS);
	post_receive(&b, 0, 100);
	completion(&b, IBV_WC_SUCCESS);
	completion(&a, IBV_WC_SUCCESS);
}

TEST(a_sender_gives_up_waiting)
{
	connect_ends((struct terms){ .type = IBV_QPT_RC, .rnr_retries = 2 });
	post_send(0, 100);
	completion(&a, IBV_WC_RNR_RETRY_EXC_ERR);
}

TEST(a_wrong_sequence_number_gets_nowhere)
{
	connect_ends((struct terms){ .type = IBV_QPT_RC, .psn_error = 100 });
	post(remote(IBV_WR_RDMA_WRITE, 0), 0, 8);
	completion(&a, IBV_WC_RETRY_EXC_ERR);
	assert_int_equal(b.buffer[0], 0);
}

TEST(the_error_state_flushes_all)
{
	connect_reliably();
	post_receive(&a, 0, 1);
	post_send(0, 1);
	assert_int_equal(
		ibv_modify_qp(a.qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR }, IBV_QP_STATE),
		0);
	completion(&a, IBV_WC_WR_FLUSH_ERR);
	completion(&a, IBV_WC_WR_FLUSH_ERR);
}

TEST(strictly_a_queue_pair_cannot_skip_states)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RESET, .cur_qp_state = IBV_QPS_RTS };

	connect_reliably();
	assert_int_equal(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE), 0);
	attr.qp_state = IBV_QPS_RTS;
	assert_int_not_equal(ibv_modify_qp(a.qp, &attr, IBV_QP_STATE | IBV_QP_CUR_STATE), 0);
}

TEST(strictly_a_shared_queue_keeps_its_size)
{
	struct ibv_srq *srq = ibv_create_srq(a.pd, &(struct ibv_srq_init_attr){ .attr = { 4, 1 } });
	struct ibv_srq_attr attr = { .max_wr = 8, .srq_limit = 2 };

	assert_non_null(srq);
	assert_int_not_equal(ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR), 0);
	assert_int_equal(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT), 0);
	assert_int_equal(ibv_destroy_srq(srq), 0);
}

TEST(a_region_goes_with_its_work_under_way)
{
	struct ibv_mr *mr = ibv_reg_mr(b.pd, b.buffer, BUFFER_SIZE, ALL_ACCESS);
	struct ibv_send_wr request = remote(IBV_WR_RDMA_WRITE, 0);

	assert_non_null(mr);
	connect_reliably();
	request.wr.rdma.rkey = mr->rkey;
	for (int i = 0; i < DEPTH / 4; i++)
		post(request, 0, BUFFER_SIZE / 4);
	completion(&a, IBV_WC_SUCCESS);
	assert_int_equal(ibv_dereg_mr(mr), 0);
}

TEST(queue_pairs_go_with_their_work_under_way)
{
	for (int round = 0; round < 4; round++) {
		if (round)
			assert_int_equal(disconnect(state), 0);
		connect_reliably();
		for (int i = 0; i < DEPTH; i++)
			post(remote(i % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, 0), 0,
			     BUFFER_SIZE / 4);
		completion(&a, IBV_WC_SUCCESS);
		assert_int_equal(ibv_modify_qp(round % 2 ? a.qp : b.qp,
					       &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RESET },
					       IBV_QP_STATE),
				 0);
	}
}

TEST(an_unreliable_message_without_a_buffer_is_lost)
{
	struct ibv_send_wr request = { .opcode = IBV_WR_SEND_WITH_IMM, .imm_data = 7 };

	connect_ends((struct terms){ .type = IBV_QPT_UC });
	post_send(0, 100);
	completion(&a, IBV_WC_SUCCESS);
	post_receive(&b, 0, 5000);
	post(request, 100, 5000);
	assert_int_equal(completion(&b, IBV_WC_SUCCESS).imm_data, 7);
	assert_memory_equal(b.buffer, a.buffer + 100, 5000);
}

TEST(a_datagram_needs_the_right_qkey)
{
	struct ibv_send_wr request = { .opcode = IBV_WR_SEND };
	struct ibv_ah_attr address;
	struct ibv_wc wc;

	connect_ends((struct terms){ .type = IBV_QPT_UD });
	address = address_of(&b);
	request.wr.ud.ah = ibv_create_ah(a.pd, &address);
	request.wr.ud.remote_qpn = b.qp->qp_num;
	post_receive(&b, 0, GRH_ROOM + 1000);
	request.wr.ud.remote_qkey = QKEY + 1;
	post(request, 0, 999);
	request.wr.ud.remote_qkey = QKEY;
	post(request, 1, 1000);

	wc = completion(&b, IBV_WC_SUCCESS);
	assert_int_equal(wc.byte_len, GRH_ROOM + 1000);
	assert_int_equal(wc.src_qp, a.qp->qp_num);
	assert_int_equal(wc.slid, a.port.lid);
	assert_memory_equal(b.buffer + GRH_ROOM, a.buffer + 1, 1000);
	completion(&a, IBV_WC_SUCCESS);
	completion(&a, IBV_WC_SUCCESS);
	assert_int_equal(ibv_destroy_ah(request.wr.ud.ah), 0);
}

#define ROW(name) cmocka_unit_test_teardown(name, disconnect)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		ROW(a_long_message_is_gathered_and_scattered),
		ROW(messages_keep_their_order),
		ROW(what_is_written_is_read_back),
		ROW(atomics_return_the_old_value),
		ROW(a_write_past_its_region_is_refused),
		ROW(key_0_opens_nothing),
		ROW(strictly_an_address_does_not_wrap_into_a_region),
		ROW(strictly_a_message_too_long_for_its_buffer_fails),
		ROW(a_sender_waits_for_a_buffer),
		ROW(a_sender_gives_up_waiting),
		ROW(a_wrong_sequence_number_gets_nowhere),
		ROW(the_error_state_flushes_all),
		ROW(strictly_a_queue_pair_cannot_skip_states),
		cmocka_unit_test(strictly_a_shared_queue_keeps_its_size),
		ROW(a_region_goes_with_its_work_under_way),
		ROW(queue_pairs_go_with_their_work_under_way),
		ROW(an_unreliable_message_without_a_buffer_is_lost),
		ROW(a_datagram_needs_the_right_qkey),
	};

	if (argc < 3) {
		fputs("usage: verbs_contract DEVICE DEVICE [PATTERN]\n", stderr);
		return EXIT_FAILURE;
	}
	open_end(&a, argv[1]);
	open_end(&b, argv[2]);
	cmocka_set_skip_filter(argv[3]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
