/* What a pair asks of libibverbs. Soft-RoCE moves data whatever the rate and the flags are. */
#include "gsad/hw/queue_pair.h"

#include "gsad/node/node.h"
#include "support/test.h"

static struct ibv_qp_attr ready_to_receive;
static unsigned int send_flags;

int ibv_modify_qp(struct ibv_qp *qp UNUSED, struct ibv_qp_attr *attr, int attr_mask)
{
	if (attr_mask & IBV_QP_AV && attr_mask & IBV_QP_PATH_MTU)
		ready_to_receive = *attr;
	return 0;
}

static int post_send(struct ibv_qp *qp UNUSED, struct ibv_send_wr *request,
		     struct ibv_send_wr **bad UNUSED)
{
	send_flags = request->send_flags;
	return 0;
}

TEST(test_it_runs_at_the_mtu_and_static_rate_of_the_path)
{
	struct node *node = node_create(NODE_ADAPTER, 2);
	struct cm_connection connection = {
		.path = {
			.local_lid = 0x13,
			.remote_lid = 9,
			.sl = 5,
			.mtu = MTU_2048,
			.rate = IBV_RATE_56_GBPS,
			.packet_life = 18,
		},
	};
	struct queue_pair pair = { 0 };
	struct error error;

	assert_non_null(node);
	connection.local = &node->ports[2];
	port_info_set_lmc(connection.local->info, 2);
	assert_int_equal(queue_pair_connect(&pair, &connection, 0, &error), 0);
	assert_int_equal(ready_to_receive.path_mtu, IBV_MTU_2048);
	assert_int_equal(ready_to_receive.ah_attr.static_rate, IBV_RATE_56_GBPS);
	assert_int_equal(ready_to_receive.ah_attr.dlid, 9);
	assert_int_equal(ready_to_receive.ah_attr.sl, 5);
	assert_int_equal(ready_to_receive.ah_attr.src_path_bits, 3);
	assert_int_equal(ready_to_receive.ah_attr.port_num, 2);
	assert_int_equal(ready_to_receive.timeout, 19);
	node_destroy(node);
}

TEST(test_small_messages_go_inline)
{
	static const uint8_t data[QUEUE_PAIR_MESSAGE_SIZE + 1];
	struct ibv_context verbs = { .ops.post_send = post_send };
	struct ibv_qp qp = { .context = &verbs };
	struct ibv_mr mr = { 0 };
	uint8_t slots[QUEUE_PAIR_RECEIVES + 1][QUEUE_PAIR_MESSAGE_SIZE];
	struct queue_pair pair = {
		.qp = &qp, .mr = &mr, .slots = slots, .inline_size = QUEUE_PAIR_INLINE_SIZE
	};

	assert_int_equal(queue_pair_send(&pair, data, 128), 0);
	assert_int_equal(send_flags, IBV_SEND_INLINE);
	assert_int_equal(queue_pair_send(&pair, data, 129), 0);
	assert_int_equal(send_flags, 0);
	assert_int_equal(queue_pair_send(&pair, data, sizeof(data)), -EMSGSIZE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_it_runs_at_the_mtu_and_static_rate_of_the_path),
		cmocka_unit_test(test_small_messages_go_inline),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
