/* Kernel adapters, with the module played over a socket: what a real kernel will not do on cue. */
#include "gsad/kernel/kernel.h"

#include <infiniband/umad_sa.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../../kernel/abi.h"
#include "gsad/node/counters.h"
#include "gsad/node/switch.h"
#include "gsad/wire/segments.h"
#include "support/sim.h"
#include "support/test.h"

#define MLID 0xc010
#define TID 0x100000001

/* The module's end of one descriptor. */
struct module {
	int fd;
	struct node_port *port;
	union ib_gsad_message last;
};

static struct sim sim;
static struct loop loop;
static struct kernel kernel;
static struct module a, b, *opening;

static int open_device(void)
{
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends), 0);
	opening->fd = ends[1];
	return ends[0];
}

static void settled(struct kernel *of UNUSED, struct node *node UNUSED, int err)
{
	assert_int_equal(err, 0);
}

static void say(const struct module *module, const void *message, size_t size)
{
	assert_int_equal(write(module->fd, message, size), size);
	assert_int_equal(event_base_loop(loop.base, EVLOOP_NONBLOCK), 0);
	sim_advance(&sim, 0);
}

/* How many messages of that type gsad has written. The last is kept. */
static unsigned int hear(struct module *module, enum ib_gsad_type type)
{
	union ib_gsad_message message;
	unsigned int count = 0;

	while (read(module->fd, &message, sizeof(message)) > 0) {
		if (message.header.type == type) {
			module->last = message;
			count++;
		}
	}
	return count;
}

static void add(struct module *module, const char *port, uint16_t number)
{
	struct ib_gsad_status status = {
		.header.type = IB_GSAD_STATUS,
		.number = number,
		.phase = IB_GSAD_PRESENT,
	};
	struct error error;

	opening = module;
	module->port = sim_port(&sim, port);
	module->port->attached = NULL; /* the pretended program is everywhere else */
	memcpy(status.description, module->port->node->description, sizeof(status.description));
	assert_int_equal(kernel_add(&kernel, module->port->node, 0, &error), 0);
	assert_true(kernel_is_under_way(module->port->node));
	say(module, &status, sizeof(status));
	assert_false(kernel_is_under_way(module->port->node));
	assert_int_equal(hear(module, IB_GSAD_ADAPTER), 1);
}

static int start(void **state UNUSED)
{
	struct error error;

	sim_start(&sim, "fat-tree:2,8", false);
	assert_int_equal(loop_init(&loop, &error), 0);
	kernel = (struct kernel){
		.loop = &loop,
		.subnet = sim.subnet,
		.open_device = open_device,
		.settled = settled,
	};
	kernel_start(&kernel);
	add(&a, "h1:1", 0);
	add(&b, "h14:1", 1);
	return 0;
}

static int stop(void **state UNUSED)
{
	kernel_stop(&kernel);
	close(a.fd);
	close(b.fd);
	loop_destroy(&loop);
	sim_stop(&sim);
	return 0;
}

static struct ib_gsad_route route_to(uint16_t dlid, uint32_t qp)
{
	return (struct ib_gsad_route){
		.source_qp = qp,
		.destination_qp = qp,
		.slid = port_lid(a.port),
		.dlid = dlid,
		.pkey = PKEY_DEFAULT,
	};
}

static void send_datagram(uint16_t dlid, uint32_t qp, const void *payload)
{
	struct ib_gsad_packet packet = {
		.header = { IB_GSAD_PACKET, 1 },
		.route = route_to(dlid, qp),
		.qkey = UMAD_QKEY,
	};

	if (payload)
		memcpy(packet.payload, payload, MAD_SIZE);
	say(&a, &packet, IB_GSAD_PACKET_SIZE(MAD_SIZE));
}

/* Of a GetTable of all NodeRecords, with an RMPP header if it has a type. */
static void send_to_sa(uint16_t lid, uint64_t tid, struct umad_rmpp_hdr rmpp)
{
	struct umad_sa_packet packet = { .mad_hdr.tid = htobe64(tid), .rmpp_hdr = rmpp };

	header_init(&packet.mad_hdr, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION,
		    UMAD_SA_METHOD_GET_TABLE, UMAD_SA_ATTR_NODE_REC, 0);
	if (rmpp.rmpp_type)
		packet.rmpp_hdr.rmpp_rtime_flags |= UMAD_RMPP_FLAG_ACTIVE;
	send_datagram(lid, QP_GSI, &packet);
}

static uint16_t sm_lid(void)
{
	return port_info_sm_lid(a.port->info);
}

static void acknowledge(uint32_t segment, uint32_t window)
{
	send_to_sa(sm_lid(), TID,
		   (struct umad_rmpp_hdr){ .rmpp_type = RMPP_TYPE_ACK,
					   .seg_num = htobe32(segment),
					   .paylen_newwin = htobe32(window) });
}

static void send_segment(uint64_t tid, uint32_t number, uint8_t flags)
{
	send_to_sa(port_lid(b.port), tid,
		   (struct umad_rmpp_hdr){ .rmpp_type = RMPP_TYPE_DATA,
					   .rmpp_rtime_flags = flags,
					   .seg_num = htobe32(number),
					   .paylen_newwin = htobe32(21) });
}

static struct umad_rmpp_hdr last_rmpp(const struct module *module)
{
	struct umad_rmpp_packet packet;

	memcpy(&packet, module->last.packet.payload, sizeof(packet));
	return packet.rmpp_hdr;
}

TEST(test_a_table_follows_the_window_and_is_sent_again)
{
	send_to_sa(sm_lid(), TID, (struct umad_rmpp_hdr){ 0 });
	assert_int_equal(hear(&a, IB_GSAD_PACKET), 1);
	acknowledge(1, 10);
	assert_int_equal(hear(&a, IB_GSAD_PACKET), 9);
	acknowledge(1000, 2000);
	assert_int_equal(hear(&a, IB_GSAD_PACKET), 0);
	sim_advance(&sim, SECOND);
	assert_int_equal(hear(&a, IB_GSAD_PACKET), 9);

	/* 44 records of 112 bytes, at 200 to a segment. */
	acknowledge(10, 100);
	assert_int_equal(hear(&a, IB_GSAD_PACKET), 15);
	assert_true(last_rmpp(&a).rmpp_rtime_flags & RMPP_FLAG_LAST);
	acknowledge(25, 100);
	sim_advance(&sim, 60 * SECOND);
	assert_int_equal(hear(&a, IB_GSAD_PACKET), 0);
}

TEST(test_a_table_that_nobody_takes_is_given_up)
{
	send_to_sa(sm_lid(), TID, (struct umad_rmpp_hdr){ 0 });
	sim_advance(&sim, 60 * SECOND);
	assert_int_equal(hear(&a, IB_GSAD_PACKET), 8);
	assert_int_equal(sim_drops(&sim, DROP_UNCLAIMED), 1);
}

TEST(test_segments_out_of_order_are_asked_for_again)
{
	send_segment(TID, 1, RMPP_FLAG_FIRST);
	send_segment(TID, 3, RMPP_FLAG_LAST);
	assert_int_equal(hear(&a, IB_GSAD_PACKET), 2);
	assert_int_equal(be32toh(last_rmpp(&a).seg_num), 1);
	assert_int_equal(hear(&b, IB_GSAD_PACKET), 0);

	send_segment(TID, 2, 0);
	send_segment(TID, 3, RMPP_FLAG_LAST);
	assert_int_equal(hear(&b, IB_GSAD_PACKET), 1);
	/* Two full segments and one byte, with the SA's header in each. */
	assert_int_equal(be32toh(last_rmpp(&b).paylen_newwin), 2 * 220 + 21);
}

TEST(test_unfinished_messages_are_bounded_and_expire)
{
	unsigned int acknowledged = 0;

	for (uint64_t i = 0; i < 300; i++) {
		send_segment(TID + i, 1, RMPP_FLAG_FIRST);
		acknowledged += hear(&a, IB_GSAD_PACKET);
	}
	assert_int_equal(acknowledged, 256);
	assert_int_equal(sim_drops(&sim, DROP_NO_BUFFER), 44);
	assert_int_equal(sim.core.pool.in_use, 0);
	sim_advance(&sim, 60 * SECOND);
	send_segment(TID, 1, RMPP_FLAG_FIRST);
	assert_int_equal(hear(&a, IB_GSAD_PACKET), 1);
}

static bool gets_through(uint8_t flags, uint32_t packets)
{
	struct ib_gsad_transfer transfer = {
		.header = { IB_GSAD_TRANSFER, 1 },
		.route = route_to(port_lid(b.port), 2),
		.patience_ms = 500,
		.out = { packets, packets * 4096 },
		.back.packets = flags & IB_GSAD_RELIABLE ? 1 : 0,
	};

	transfer.route.flags = flags;
	say(&a, &transfer, sizeof(transfer));
	sim_advance(&sim, SECOND);
	assert_int_equal(hear(&a, IB_GSAD_VERDICT), 1);
	assert_int_equal(a.last.verdict.peer, a.last.verdict.peer_port);
	return a.last.verdict.peer_port;
}

TEST(test_only_a_reliable_message_needs_a_way_back)
{
	assert_true(gets_through(IB_GSAD_RELIABLE, 1));
	assert_int_equal(switch_set_route(b.port->peer->node, port_lid(a.port), LFT_NO_PORT), 0);
	assert_false(gets_through(IB_GSAD_RELIABLE, 1));
	assert_true(gets_through(0, 1));
	assert_int_equal(sim_drops(&sim, DROP_NO_ROUTE), 1);
}

TEST(test_only_a_reliable_message_survives_losses)
{
	sim_fault(&sim, "link loss h14:1 5%%");
	assert_true(gets_through(IB_GSAD_RELIABLE, 1000));
	assert_in_range(counter_read(b.port, COUNTER_RCV_ERRORS, VIEW_WIDE, sim.now), 30, 80);
	assert_false(gets_through(0, 1000));
	sim_fault(&sim, "link loss h14:1 100%%");
	assert_false(gets_through(IB_GSAD_RELIABLE, 1));
}

TEST(test_a_stall_a_mute_or_too_long_a_delay_stop_a_connection)
{
	sim_fault(&sim, "link delay h14:1 250ms");
	assert_true(gets_through(IB_GSAD_RELIABLE, 1));
	sim_fault(&sim, "link delay h14:1 251ms");
	assert_false(gets_through(IB_GSAD_RELIABLE, 1));
	sim_fault(&sim, "faults clear");
	sim_fault(&sim, "node mute h14");
	assert_false(gets_through(0, 1));
	sim_fault(&sim, "faults clear");
	sim_fault(&sim, "link stall h14:1");
	assert_false(gets_through(0, 1));
}

TEST(test_a_datagram_waits_out_a_slow_link)
{
	sim_fault(&sim, "link delay h1:1 10ms");
	sim_fault(&sim, "link delay h14:1 5ms");
	send_datagram(port_lid(b.port), 2, NULL);
	sim_advance(&sim, 14 * MILLISECOND);
	assert_int_equal(hear(&b, IB_GSAD_PACKET), 0);
	sim_advance(&sim, MILLISECOND);
	assert_int_equal(hear(&b, IB_GSAD_PACKET), 1);
	send_datagram(port_lid(b.port), 2, NULL); /* which is in the link at the end */
}

TEST(test_a_late_datagram_is_counted_if_it_is_lost)
{
	sim_fault(&sim, "link delay h1:1 10ms");
	send_datagram(port_lid(b.port), 2, NULL);
	sim_fault(&sim, "link down h14:1");
	sim_advance(&sim, SECOND);
	assert_int_equal(hear(&b, IB_GSAD_PACKET), 0);
	assert_int_equal(sim_drops(&sim, DROP_LINK_DOWN), 1);

	sim_fault(&sim, "link up h14:1");
	sim_advance(&sim, SECOND);
	assert_int_equal(shutdown(b.fd, SHUT_RD), 0);
	send_datagram(port_lid(b.port), 2, NULL);
	sim_advance(&sim, SECOND);
	assert_int_equal(sim_drops(&sim, DROP_UNCLAIMED), 1);
}

/* Until the module tells it, its number is not known, and 0 is another's. */
TEST(test_no_connection_reaches_an_adapter_before_it_arrives)
{
	struct ib_gsad_status status = { .header.type = IB_GSAD_STATUS, .phase = IB_GSAD_GONE };
	struct error error;

	say(&b, &status, sizeof(status));
	close(b.fd);
	assert_int_equal(kernel_add(&kernel, b.port->node, 0, &error), 0);
	assert_false(gets_through(0, 1));
}

TEST(test_a_multicast_tree_with_loops_gives_one_copy)
{
	node_set_for_each(node, &sim.subnet->nodes)
		node_for_each_physical_port(port, node)
			if (node_is_switch(node))
				assert_int_equal(
					switch_set_multicast(node, MLID, port->number, true), 0);
	send_datagram(MLID, 0xffffff, NULL);
	assert_int_equal(hear(&a, IB_GSAD_PACKET), 1);
	assert_int_equal(hear(&b, IB_GSAD_PACKET), 1);
	assert_true(sim_drops(&sim, DROP_FORWARDING_LOOP) > 0);
}

TEST(test_a_datagram_queue_pair_cannot_send_an_smp)
{
	struct ib_gsad_packet packet = {
		.header = { IB_GSAD_PACKET, 1 },
		.route = route_to(port_lid(b.port), 2),
	};

	packet.route.destination_qp = QP_SMI;
	say(&a, &packet, IB_GSAD_PACKET_SIZE(MAD_SIZE));
	assert_int_equal(hear(&b, IB_GSAD_PACKET), 0);
	assert_int_equal(sim_drops(&sim, DROP_WRONG_QP), 1);
}

TEST(test_malformed_messages_are_counted)
{
	struct ib_gsad_packet packet = { .header = { IB_GSAD_PACKET, 2 } };

	say(&a, &packet, sizeof(packet));
	packet.header.port = 1;
	say(&a, &packet, IB_GSAD_PACKET_SIZE(0) - 1);
	packet.route.sl = 16;
	say(&a, &packet, sizeof(packet));
	packet.header.type = IB_GSAD_VERDICT;
	say(&a, &packet, sizeof(struct ib_gsad_verdict));
	assert_int_equal(sim_drops(&sim, DROP_MALFORMED), 4);
}

/* No event tells of a port that is armed, or has a new timeout. */
TEST(test_the_kernel_hears_of_a_set_before_its_answer_leaves)
{
	struct sim_message set =
		sim_request(&sim, sim_port(&sim, "h2:1"), port_lid(a.port),
			    UMAD_CLASS_SUBN_LID_ROUTED, UMAD_METHOD_SET, UMAD_SM_ATTR_PORT_INFO, 1);

	memcpy(set.smp.data, a.port->info, SMP_DATA_SIZE);
	port_info_set_state(set.smp.data, 0);
	port_info_set_physical_state(set.smp.data, 0);
	port_info_set_subnet_timeout(set.smp.data, 7);
	assert_int_equal(sim_status(&sim, &set), MAD_OK);
	assert_int_equal(hear(&a, IB_GSAD_ADAPTER), 1);
	assert_int_equal(a.last.adapter.ports[0].subnet_timeout, 7);
}

static const struct ib_gsad_adapter *news_of(struct module *module)
{
	assert_true(hear(module, IB_GSAD_ADAPTER));
	return &module->last.adapter;
}

TEST(test_the_kernel_hears_of_changes_that_have_no_event)
{
	struct ib_gsad_packet packet = {
		.header = { IB_GSAD_PACKET, 1 },
		.route = route_to(port_lid(b.port), 2),
	};

	packet.route.pkey = 0x8123;
	say(&a, &packet, IB_GSAD_PACKET_SIZE(0));
	assert_int_equal(news_of(&b)->ports[0].pkey_violations, 1);

	packet.route = route_to(port_lid(b.port), QP_GSI);
	packet.qkey = 1;
	say(&a, &packet, IB_GSAD_PACKET_SIZE(MAD_SIZE));
	assert_int_equal(news_of(&b)->ports[0].qkey_violations, 1);

	sim_fault(&sim, "node firmware h14 20.39.1002");
	assert_int_equal(news_of(&b)->firmware[2], 1002);
	sim_fault(&sim, "node down h14");
	assert_int_equal(news_of(&b)->ports[0].lid, 0);
}

static void test_a_node_that_its_kernel_renames_answers_to_both_names(void **state UNUSED)
{
	struct ib_gsad_status status = {
		.header.type = IB_GSAD_STATUS,
		.phase = IB_GSAD_PRESENT,
		.description = "guest gsad0",
	};

	say(&a, &status, sizeof(status));
	assert_string_equal(a.port->node->description, "guest gsad0");
	assert_ptr_equal(sim_port(&sim, "guest gsad0:1"), a.port);
	assert_ptr_equal(sim_port(&sim, "h1:1"), a.port);
}

#define ROW(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ROW(test_a_table_follows_the_window_and_is_sent_again),
		ROW(test_a_table_that_nobody_takes_is_given_up),
		ROW(test_segments_out_of_order_are_asked_for_again),
		ROW(test_unfinished_messages_are_bounded_and_expire),
		ROW(test_only_a_reliable_message_needs_a_way_back),
		ROW(test_only_a_reliable_message_survives_losses),
		ROW(test_a_stall_a_mute_or_too_long_a_delay_stop_a_connection),
		ROW(test_a_datagram_waits_out_a_slow_link),
		ROW(test_a_late_datagram_is_counted_if_it_is_lost),
		ROW(test_no_connection_reaches_an_adapter_before_it_arrives),
		ROW(test_a_multicast_tree_with_loops_gives_one_copy),
		ROW(test_a_datagram_queue_pair_cannot_send_an_smp),
		ROW(test_malformed_messages_are_counted),
		ROW(test_the_kernel_hears_of_a_set_before_its_answer_leaves),
		ROW(test_the_kernel_hears_of_changes_that_have_no_event),
		ROW(test_a_node_that_its_kernel_renames_answers_to_both_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
