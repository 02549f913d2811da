/*
 * What a program may expect of libibumad. It runs on Linux and on libgsad-umad.so, and where
 * they differ Linux is right.
 *
 *   umad_contract NEAR FAR REMOVE...
 *
 * NEAR and FAR are adapters whose first ports are active on one subnet, with no subnet manager
 * on FAR. NEAR has umad0. The last test runs the command REMOVE, which makes them go away.
 */
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "umad_peer.h"

/* libibumad has a structure of that name too. */
#define ib_user_mad kernel_user_mad
#include <rdma/ib_user_mad.h>
#undef ib_user_mad

#define GET BIT(UMAD_METHOD_GET)
#define SET BIT(UMAD_METHOD_SET)
#define SEND BIT(UMAD_METHOD_SEND)
#define SHORT_TIMEOUT_MS 100
#define UNUSED_LID 0xb000
#define PERMISSIVE_LID 0xffff

static const char *near, *far;
static char **remove_command;

/* Each test starts with these. The server takes Get and Send. */
static struct peer client, server;

static int open_peers(void **state UNUSED)
{
	client = peer_open(near, 0);
	server = peer_open(far, GET | SEND);
	return 0;
}

static int close_peers(void **state UNUSED)
{
	return umad_close_port(client.fd) | umad_close_port(server.fd);
}

/* Whatever was sent before has arrived by the time that this exchange is over. */
static void expect_nothing_more(void)
{
	peer_get(client, server, 0xfe9ce);
	peer_answer_next(server);
	expect_response(client, 0xfe9ce);
	assert_int_equal(events_now(client.fd), POLLOUT);
	assert_int_equal(events_now(server.fd), POLLOUT);
}

static void expect_timeout(uint32_t tid)
{
	struct packet packet = peer_receive(client);

	assert_int_equal(umad_status(&packet), ETIMEDOUT);
	assert_int_equal(packet.agent, client.agent);
	assert_int_equal(packet_tid(&packet), tid);
}

static int try_register(int fd, struct umad_reg_attr registration)
{
	uint32_t agent;

	return umad_register2(fd, &registration, &agent);
}

static struct peer another_agent(struct peer peer, struct umad_reg_attr registration)
{
	uint32_t agent;

	assert_int_equal(umad_register2(peer.fd, &registration, &agent), 0);
	peer.agent = (int)agent;
	return peer;
}

static struct packet node_info_query(uint8_t mgmt_class, uint16_t lid)
{
	return (struct packet){
		.address.lid = htobe16(lid),
		.smp = {
			.base_version = UMAD_BASE_VERSION,
			.mgmt_class = mgmt_class,
			.class_version = 1,
			.method = UMAD_METHOD_GET,
			.attr_id = htobe16(UMAD_SM_ATTR_NODE_INFO),
			.dr_slid = PERMISSIVE_LID,
			.dr_dlid = PERMISSIVE_LID,
		},
	};
}

static struct umad_reg_attr smp_registration(uint8_t mgmt_class, uint64_t methods)
{
	return (struct umad_reg_attr){
		.mgmt_class = mgmt_class,
		.mgmt_class_version = 1,
		.method_mask = { methods },
	};
}

TEST(adapters_describe_themselves)
{
	char names[UMAD_MAX_DEVICES][UMAD_CA_NAME_LEN];
	struct umad_device_node *devices = umad_get_ca_device_list();
	int found = 0, count = umad_get_cas_names(names, UMAD_MAX_DEVICES);
	__be64 guids[UMAD_CA_MAX_PORTS];
	umad_ca_t ca;

	for (int i = 0; i < count; i++)
		found += !strcmp(names[i], near) + !strcmp(names[i], far);
	for (const struct umad_device_node *device = devices; device; device = device->next)
		found += !strcmp(device->ca_name, near) + !strcmp(device->ca_name, far);
	assert_int_equal(found, 4);
	umad_free_ca_device_list(devices);

	assert_int_equal(umad_get_ca(far, &ca), 0);
	assert_int_equal(ca.node_type, IBV_NODE_CA);
	assert_null(ca.ports[0]);
	assert_non_null(ca.ports[1]);
	assert_string_equal(ca.ports[1]->ca_name, far);
	assert_string_equal(ca.ports[1]->link_layer, "InfiniBand");
	assert_int_equal(ca.ports[1]->state, IBV_PORT_ACTIVE);
	assert_int_equal(ca.ports[1]->base_lid, server.lid);
	assert_int_equal(ca.ports[1]->pkeys[0] & 0x7fff, 0x7fff);
	assert_int_equal(umad_get_ca_portguids(far, guids, UMAD_CA_MAX_PORTS), ca.numports + 1);
	assert_int_equal(guids[0], 0);
	assert_int_equal(guids[1], ca.ports[1]->port_guid);
	assert_int_equal(umad_get_ca_portguids(far, guids, 1), -ENOMEM);
	assert_int_equal(umad_release_ca(&ca), 0);
}

TEST(what_does_not_exist_is_refused)
{
	umad_port_t port;
	umad_ca_t ca;

	assert_int_equal(umad_open_port("absent", UMAD_ANY_PORT), -ENODEV);
	assert_int_equal(umad_open_port("absent", 1), -EINVAL);
	assert_int_equal(umad_open_port(near, 9), -EINVAL);
	assert_int_equal(umad_get_port(near, 9, &port), -EIO);
	assert_int_equal(umad_get_ca("absent", &ca), -ENOENT);
}

TEST(buffers_have_a_pkey_index)
{
	struct packet packet = { 0 };

	assert_int_equal(umad_size(), offsetof(struct packet, mad));
	assert_ptr_equal(umad_get_mad(&packet), &packet.mad);
	umad_set_pkey(&packet, 3);
	assert_int_equal(packet.address.pkey_index, 3);
	assert_int_equal(umad_get_pkey(&packet), 3);
}

TEST(overlapping_registrations_are_refused)
{
	uint8_t oui[] = { TEST_OUI >> 16, TEST_OUI >> 8 & 0xff, TEST_OUI & 0xff };
	long methods[16 / sizeof(long)] = { GET };
	struct peer other = peer_open(far, 0);

	assert_int_equal(try_register(other.fd, test_registration(GET | SET)), EINVAL);
	assert_int_equal(try_register(server.fd, test_registration(GET)), EINVAL);
	assert_int_equal(umad_register_oui(other.fd, TEST_CLASS, 0, oui, methods), -EPERM);
	assert_int_equal(errno, EINVAL);
	assert_int_equal(try_register(other.fd, test_registration(0)), 0);
	assert_int_equal(try_register(client.fd, test_registration(GET)), 0);

	assert_int_equal(umad_unregister(server.fd, server.agent), 0);
	assert_int_equal(try_register(other.fd, test_registration(GET)), 0);
	umad_close_port(other.fd);
	assert_int_equal(try_register(server.fd, test_registration(GET)), 0);
}

TEST(senseless_registrations_are_refused)
{
	static const struct umad_reg_attr senseless[] = {
		{ .mgmt_class = UMAD_CLASS_VENDOR_RANGE2_END + 1, .mgmt_class_version = 1 },
		{ .mgmt_class = UMAD_CLASS_SUBN_ADM, .mgmt_class_version = 0xff },
		{ .mgmt_class = UMAD_CLASS_SUBN_ADM, .mgmt_class_version = 2, .rmpp_version = 2 },
		{ .mgmt_class = UMAD_CLASS_PERF_MGMT, .mgmt_class_version = 1, .rmpp_version = 1 },
		{ .mgmt_class = UMAD_CLASS_SUBN_ADM, .mgmt_class_version = 2, .flags = 0x80 },
		{ .mgmt_class = TEST_CLASS, .mgmt_class_version = 1, .oui = 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(senseless); i++)
		assert_int_equal(try_register(client.fd, senseless[i]), EINVAL);
	assert_int_equal(umad_unregister(client.fd, client.agent + 1), -1);
	assert_int_equal(errno, EINVAL);
}

TEST(a_descriptor_holds_32_agents)
{
	for (int agent = 1; agent < UMAD_CA_MAX_AGENTS; agent++)
		assert_int_equal(another_agent(client, test_registration(0)).agent, agent);
	assert_int_equal(try_register(client.fd, test_registration(0)), ENOMEM);
	assert_int_equal(umad_unregister(client.fd, 7), 0);
	assert_int_equal(another_agent(client, test_registration(0)).agent, 7);
}

TEST(a_request_goes_by_class_version_method_and_oui)
{
	struct umad_reg_attr registrations[4];
	struct packet requests[4];
	int agents[4];

	for (int i = 0; i < 4; i++) {
		registrations[i] = test_registration(GET);
		requests[i] = vendor_packet(server.lid, UMAD_METHOD_GET, i);
	}
	registrations[0].mgmt_class = ++requests[0].mad.mgmt_class;
	registrations[1].mgmt_class_version = ++requests[1].mad.class_version;
	registrations[2].method_mask[0] = BIT(++requests[2].mad.method);
	registrations[3].oui++;
	requests[3].vendor.oui[2]++;

	for (int i = 0; i < 4; i++)
		agents[i] = another_agent(server, registrations[i]).agent;
	for (int i = 0; i < 4; i++) {
		peer_send(client, requests[i], 0, 0);
		assert_int_equal(peer_receive(server).agent, agents[i]);
	}
	expect_nothing_more();
}

TEST(an_unclaimed_get_is_refused_and_other_methods_are_not)
{
	struct packet packet = vendor_packet(server.lid, UMAD_METHOD_GET, 1);

	packet.vendor.oui[2]++;
	peer_send(client, packet, PATIENCE_MS, 0);
	packet = peer_receive(client);
	assert_int_equal(packet.mad.method, UMAD_METHOD_GET_RESP);
	assert_int_equal(be16toh(packet.mad.status), UMAD_STATUS_ATTR_NOT_SUPPORTED);

	peer_send(client, vendor_packet(server.lid, 0x10, 2), SHORT_TIMEOUT_MS, 0);
	expect_timeout(2);
}

TEST(the_adapter_answers_smps_before_any_agent)
{
	struct peer asker = another_agent(client, smp_registration(UMAD_CLASS_SUBN_LID_ROUTED, 0));
	struct packet packet;

	another_agent(server, smp_registration(UMAD_CLASS_SUBN_LID_ROUTED, GET));
	peer_send(asker, node_info_query(UMAD_CLASS_SUBN_LID_ROUTED, server.lid), PATIENCE_MS, 0);
	packet = peer_receive(client);
	assert_int_equal(packet.agent, asker.agent);
	assert_int_equal(packet.status, 0);
	assert_int_equal(packet.smp.status, 0);
	assert_int_equal(packet.smp.data[2], IBV_NODE_CA);
	expect_nothing_more();
}

TEST(a_directed_route_must_leave_by_its_own_port)
{
	struct peer asker =
		another_agent(client, smp_registration(UMAD_CLASS_SUBN_DIRECTED_ROUTE, 0));
	struct packet query = node_info_query(UMAD_CLASS_SUBN_DIRECTED_ROUTE, PERMISSIVE_LID);

	query.smp.hop_cnt = 1;
	query.smp.initial_path[1] = 1;
	peer_send(asker, query, PATIENCE_MS, 0);
	assert_int_equal(be16toh(peer_receive(client).smp.status), UMAD_SMP_DIRECTION);

	query.smp.initial_path[1] = 2;
	expect_refusal(asker, query, PACKET_SIZE, EINVAL);
	query.smp.initial_path[1] = 1;
	query.smp.hop_cnt = UMAD_SMP_MAX_HOPS;
	expect_refusal(asker, query, PACKET_SIZE, EINVAL);
}

static int receive_within(struct peer peer, int timeout_ms)
{
	struct packet packet;
	int length = PACKET_SIZE;

	return umad_recv(peer.fd, &packet, &length, timeout_ms);
}

TEST(the_descriptor_is_readable_exactly_while_a_message_waits)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);

	assert_int_equal(umad_get_fd(server.fd), server.fd);
	assert_true(fcntl(server.fd, F_GETFL) & O_NONBLOCK);
	assert_int_equal(epoll_ctl(epoll, EPOLL_CTL_ADD, server.fd, &event), 0);
	assert_int_equal(events_now(server.fd), POLLOUT);
	assert_int_equal(receive_within(server, 0), -EAGAIN);
	assert_int_equal(receive_within(server, 1), -ETIMEDOUT);
	assert_int_equal(umad_poll(server.fd, 1), -ETIMEDOUT);

	for (uint32_t tid = 0; tid < 1000; tid++) {
		peer_send(client, vendor_packet(server.lid, UMAD_METHOD_SEND, tid), 0, 0);
		assert_int_equal(epoll_wait(epoll, &event, 1, PATIENCE_MS), 1);
		assert_int_equal(epoll_wait(epoll, &event, 1, 0), 1);
		assert_int_equal(events_now(server.fd), POLLIN | POLLOUT);
		assert_int_equal(receive_within(server, 0), server.agent);
		assert_int_equal(events_now(server.fd), POLLOUT);
		assert_int_equal(events_now(client.fd), POLLOUT);
	}
	close(epoll);
}

TEST(a_delivery_has_the_senders_address)
{
	struct packet packet = vendor_packet(server.lid, UMAD_METHOD_SEND, 1);

	peer_send(client, packet, 0, 0);
	packet = peer_receive(server);
	assert_int_equal(be16toh(packet.address.lid), client.lid);
	assert_int_equal(be32toh(packet.address.qpn), 1);
	assert_int_equal(packet.address.qkey, 0);
	assert_int_equal(packet.address.pkey_index, 0);
	assert_int_equal(packet.address.grh_present, 0);
	assert_int_equal(packet.length, sizeof(packet));
}

TEST(the_top_of_a_tid_belongs_to_the_agent)
{
	struct peer second = another_agent(client, test_registration(0));
	struct packet first_request, second_request, send;

	peer_get(client, server, 0x1111111100000005);
	first_request = peer_receive(server);
	peer_get(second, server, 0x1111111100000005);
	second_request = peer_receive(server);
	peer_send(client, vendor_packet(server.lid, UMAD_METHOD_SEND, 0x2222222200000006), 0, 0);
	send = peer_receive(server);

	assert_int_equal(packet_tid(&first_request), 5);
	assert_int_equal(packet_tid(&second_request), 5);
	assert_int_not_equal(first_request.mad.tid, second_request.mad.tid);
	assert_int_equal(be64toh(send.mad.tid), be64toh(first_request.mad.tid) + 1);

	peer_send(server, response_to(second_request), 0, 0);
	assert_int_equal(peer_receive(client).agent, second.agent);
	peer_send(server, response_to(first_request), 0, 0);
	assert_int_equal(peer_receive(client).mad.tid, first_request.mad.tid);
}

TEST(only_an_awaited_response_is_delivered)
{
	struct packet response;

	peer_send(client, vendor_packet(server.lid, UMAD_METHOD_GET, 1), 0, 0);
	peer_answer_next(server);

	peer_get(client, server, 2);
	response = response_to(peer_receive(server));
	response.mad.mgmt_class++;
	peer_send(server, response, 0, 0);
	response.mad.mgmt_class--;
	peer_send(server, response, 0, 0);
	peer_send(server, response, 0, 0);
	assert_int_equal(peer_receive(client).mad.mgmt_class, TEST_CLASS);
	expect_nothing_more();
}

TEST(a_pending_tid_cannot_be_sent_again)
{
	peer_get(client, server, 1);
	expect_refusal(client, vendor_packet(server.lid, UMAD_METHOD_GET, 1), PACKET_SIZE, EINVAL);
	peer_answer_next(server);
	expect_response(client, 1);
	expect_nothing_more();

	peer_get(client, server, 1);
	peer_answer_next(server);
	expect_response(client, 1);
}

TEST(a_request_is_retried_and_then_comes_back_once)
{
	peer_send(client, vendor_packet(server.lid, UMAD_METHOD_GET, 9), SHORT_TIMEOUT_MS, 2);
	expect_timeout(9);
	for (int i = 0; i < 3; i++)
		peer_answer_next(server);
	expect_nothing_more();
}

static int64_t milliseconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

TEST(an_unroutable_lid_takes_every_timeout)
{
	int64_t start = milliseconds_now();

	peer_send(client, vendor_packet(UNUSED_LID, UMAD_METHOD_GET, 9), SHORT_TIMEOUT_MS, 2);
	expect_timeout(9);
	assert_true(milliseconds_now() - start > 2 * SHORT_TIMEOUT_MS);
}

TEST(unregistering_cancels_in_silence)
{
	struct peer leaver = another_agent(client, test_registration(0));

	peer_get(leaver, server, 1);
	assert_int_equal(umad_unregister(leaver.fd, leaver.agent), 0);
	peer_answer_next(server);
	expect_nothing_more();
	expect_refusal(leaver, vendor_packet(server.lid, UMAD_METHOD_GET, 2), PACKET_SIZE, EIO);
}

TEST(a_send_has_a_possible_length_and_agent)
{
	struct packet packet = vendor_packet(server.lid, UMAD_METHOD_SEND, 1);
	struct packet too_long[2] = { packet };
	struct peer nobody = { .fd = client.fd, .agent = UMAD_CA_MAX_AGENTS };

	expect_refusal(nobody, packet, PACKET_SIZE, EINVAL);
	expect_refusal(client, packet, sizeof(packet.mad), EINVAL);
	assert_int_equal(umad_send(client.fd, client.agent, too_long, PACKET_SIZE + 1, 0, 0), -EIO);
	assert_int_equal(errno, EINVAL);

	memset(packet.vendor.data, 0xaa, sizeof(packet.vendor.data));
	assert_int_equal(umad_send(client.fd, client.agent, &packet, VENDOR_HEADER_SIZE + 1, 0, 0),
			 0);
	packet = peer_receive(server);
	assert_memory_equal(packet.vendor.data, "\xaa\0\0", 3);
}

/* @head, as the start of an RMPP message with @size bytes of data. */
static struct packet *long_message(struct packet head, int size)
{
	struct packet *message = malloc(sizeof(head) + size);
	uint8_t *data;

	assert_non_null(message);
	*message = head;
	message->vendor.rmpp_hdr.rmpp_version = UMAD_RMPP_VERSION;
	message->vendor.rmpp_hdr.rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE;
	data = (uint8_t *)umad_get_mad(message) + VENDOR_HEADER_SIZE;
	for (int i = 0; i < size; i++)
		data[i] = (uint8_t)(i % 251);
	return message;
}

static struct packet *answer_at_length(int size)
{
	struct packet *sent = long_message(response_to(peer_receive(server)), size);

	assert_int_equal(umad_send(server.fd, server.agent, sent, VENDOR_HEADER_SIZE + size, 0, 0),
			 0);
	return sent;
}

static void expect_whole(struct peer peer, struct packet *sent, int size)
{
	struct packet *received = calloc(1, sizeof(*sent) + size);
	int length = PACKET_SIZE;

	assert_non_null(received);
	assert_int_equal(umad_poll(peer.fd, PATIENCE_MS), 0);
	if (size > UMAD_LEN_VENDOR_DATA) {
		assert_int_equal(umad_recv(peer.fd, received, &length, 0), -ENOSPC);
		assert_int_equal(length, VENDOR_HEADER_SIZE + size);
		assert_int_equal(events_now(peer.fd), POLLIN | POLLOUT);
	}
	assert_int_equal(umad_recv(peer.fd, received, &length, 0), peer.agent);
	assert_int_equal(length, VENDOR_HEADER_SIZE + size);
	assert_true(received->vendor.rmpp_hdr.rmpp_rtime_flags & UMAD_RMPP_FLAG_ACTIVE);
	assert_int_equal(be32toh(received->vendor.rmpp_hdr.seg_num), 1);
	assert_memory_equal((char *)umad_get_mad(received) + VENDOR_HEADER_SIZE,
			    (char *)umad_get_mad(sent) + VENDOR_HEADER_SIZE, size);
	assert_int_equal(events_now(peer.fd), POLLOUT);
	free(received);
	free(sent);
}

TEST(rmpp_messages_arrive_whole)
{
	static const int sizes[] = { 0, 1, 216, 217, 1000, 200000 };
	struct packet *sent = long_message(vendor_packet(server.lid, UMAD_METHOD_SEND, 99), 1000);

	assert_int_equal(umad_send(client.fd, client.agent, sent, VENDOR_HEADER_SIZE + 1000, 0, 0),
			 0);
	expect_whole(server, sent, 1000);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		peer_get(client, server, i);
		expect_whole(client, answer_at_length(sizes[i]), sizes[i]);
	}
}

TEST(an_agent_without_rmpp_gets_the_first_segment)
{
	enum {
		TYPE_DATA = 1,
		FLAG_FIRST = 2,
		FLAGS = 7,
		OUI_FIELD_SIZE = 4
	};
	struct umad_reg_attr registration = test_registration(0);
	struct packet segment, *sent;

	registration.rmpp_version = 0;
	peer_get(another_agent(client, registration), server, 1);
	sent = answer_at_length(1000);
	segment = peer_receive(client);
	assert_int_equal(segment.vendor.rmpp_hdr.rmpp_type, TYPE_DATA);
	assert_int_equal(segment.vendor.rmpp_hdr.rmpp_rtime_flags & FLAGS,
			 UMAD_RMPP_FLAG_ACTIVE | FLAG_FIRST);
	assert_int_equal(be32toh(segment.vendor.rmpp_hdr.paylen_newwin), 1000 + 5 * OUI_FIELD_SIZE);
	assert_memory_equal(segment.vendor.data, sent->vendor.data, UMAD_LEN_VENDOR_DATA);
	free(sent);
}

TEST(a_buffer_below_one_packet_is_refused)
{
	struct packet packet;
	int length = PACKET_SIZE - 1;

	peer_get(client, server, 1);
	assert_int_equal(umad_recv(server.fd, &packet, &length, PATIENCE_MS), -EINVAL);
	peer_answer_next(server);
	expect_response(client, 1);
}

static bool far_is_sm(void)
{
	umad_port_t port;

	assert_int_equal(umad_get_port(far, 1, &port), 0);
	umad_release_port(&port);
	return be32toh(port.capmask) & IBV_PORT_SM;
}

static void *open_and_wait(void *path)
{
	close(open(path, O_RDWR));
	return far_is_sm() ? path : NULL;
}

TEST(issm_has_one_holder)
{
	char path[256];
	pthread_t waiter;
	void *still_sm;
	int fd;

	assert_int_equal(umad_get_issm_path(far, 1, path, sizeof(path)), 0);
	assert_false(far_is_sm());
	fd = open(path, O_NONBLOCK);
	assert_true(fd >= 0);
	assert_true(far_is_sm());
	assert_int_equal(open(path, O_NONBLOCK), -1);
	assert_int_equal(errno, EAGAIN);

	assert_int_equal(pthread_create(&waiter, NULL, open_and_wait, path), 0);
	expect_nothing_more();
	assert_int_equal(pthread_tryjoin_np(waiter, NULL), EBUSY);
	close(fd);
	assert_int_equal(pthread_join(waiter, &still_sm), 0);
	assert_null(still_sm);
}

TEST(a_wait_for_issm_can_be_cancelled)
{
	struct timespec deadline = { .tv_sec = time(NULL) + PATIENCE_MS / 1000 };
	char path[256];
	pthread_t waiter;
	void *result;
	int fd;

	assert_int_equal(umad_get_issm_path(far, 1, path, sizeof(path)), 0);
	fd = open(path, O_NONBLOCK);
	assert_true(fd >= 0);
	assert_int_equal(pthread_create(&waiter, NULL, open_and_wait, path), 0);
	expect_nothing_more();
	pthread_cancel(waiter);
	assert_int_equal(pthread_timedjoin_np(waiter, &result, &deadline), 0);
	assert_ptr_equal(result, PTHREAD_CANCELED);
	close(fd);
	assert_false(far_is_sm());
}

enum {
	SENDERS = 4,
	SENDS_EACH = 25
};

static void *send_a_share(void *first_tid)
{
	for (uint32_t i = 0; i < SENDS_EACH; i++)
		peer_get(client, server, *(uint32_t *)first_tid + i);
	return NULL;
}

static void *answer_forever(void *unused UNUSED)
{
	struct packet packet;
	int length = PACKET_SIZE;

	while (umad_recv(server.fd, &packet, &length, -1) >= 0)
		peer_send(server, response_to(packet), 0, 0);
	return NULL;
}

TEST(threads_share_a_descriptor_and_can_be_cancelled)
{
	bool answered[SENDERS * SENDS_EACH] = { false };
	pthread_t senders[SENDERS], answerer;
	uint32_t first_tids[SENDERS];
	void *result;

	assert_int_equal(pthread_create(&answerer, NULL, answer_forever, NULL), 0);
	for (int i = 0; i < SENDERS; i++) {
		first_tids[i] = i * SENDS_EACH;
		assert_int_equal(pthread_create(&senders[i], NULL, send_a_share, &first_tids[i]),
				 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(answered); i++) {
		struct packet packet = peer_receive(client);

		assert_int_equal(packet.status, 0);
		assert_in_range(packet_tid(&packet), 0, ARRAY_SIZE(answered) - 1);
		assert_false(answered[packet_tid(&packet)]);
		answered[packet_tid(&packet)] = true;
	}
	for (int i = 0; i < SENDERS; i++)
		pthread_join(senders[i], NULL);

	pthread_cancel(answerer);
	assert_int_equal(pthread_join(answerer, &result), 0);
	assert_ptr_equal(result, PTHREAD_CANCELED);
	expect_nothing_more();
}

#define NEAR_DEVICE "/dev/infiniband/umad0"
#define OLD_HEADER_SIZE sizeof(struct ib_user_mad_hdr_old)

static void expect_error(ssize_t result, int error)
{
	assert_int_equal(result, -1);
	assert_int_equal(errno, error);
}

static struct packet raw_get(uint32_t agent, uint32_t tid)
{
	struct packet packet = vendor_packet(server.lid, UMAD_METHOD_GET, tid);

	packet.agent = agent;
	packet.timeout_ms = PATIENCE_MS;
	return packet;
}

/* The read blocks, unless the descriptor says otherwise. */
static void raw_exchange(int writer, int reader, uint32_t agent, uint32_t tid)
{
	struct packet packet = raw_get(agent, tid);

	assert_int_equal(write(writer, &packet, sizeof(packet)), sizeof(packet));
	peer_answer_next(server);
	if (fcntl(reader, F_GETFL) & O_NONBLOCK)
		assert_int_equal(umad_poll(reader, PATIENCE_MS), 0);
	assert_int_equal(read(reader, &packet, sizeof(packet)), sizeof(packet));
	assert_int_equal(packet.length, sizeof(packet));
	assert_int_equal(packet.agent, agent);
	assert_int_equal(packet.mad.method, UMAD_METHOD_GET_RESP);
	assert_int_equal(packet_tid(&packet), tid);
}

static struct ib_user_mad_reg_req2 raw_registration(void)
{
	return (struct ib_user_mad_reg_req2){
		.qpn = 1, .mgmt_class = TEST_CLASS, .mgmt_class_version = 1, .oui = TEST_OUI
	};
}

TEST(the_device_file_serves_without_libibumad)
{
	struct ib_user_mad_reg_req2 request = raw_registration();
	int fd = open(NEAR_DEVICE, O_RDWR);

	assert_true(fd >= 0);
	assert_int_equal(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &request), 0);
	assert_int_equal(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &request), 0);
	assert_int_equal(request.id, 1);
	raw_exchange(fd, fd, request.id, 1);
	assert_int_equal(ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &request.id), 0);
	expect_error(ioctl(fd, IB_USER_MAD_UNREGISTER_AGENT, &request.id), EINVAL);
	close(fd);
	expect_error(open("/dev/infiniband/umad999", O_RDWR), ENOENT);
}

TEST(the_device_file_refuses_what_is_wrong)
{
	struct ib_user_mad_reg_req2 request = raw_registration();
	struct packet packet = raw_get(client.agent, 1);
	int unread;

	expect_error(read(client.fd, &packet, sizeof(packet)), EAGAIN);
	expect_error(read(client.fd, &packet, OLD_HEADER_SIZE), EINVAL);
	expect_error(write(client.fd, &packet, offsetof(struct packet, mad) + 1), EINVAL);
	expect_error(ioctl(client.fd, FIONREAD, &unread), ENOTTY);
	expect_error(ioctl(client.fd, IB_USER_MAD_ENABLE_PKEY), EINVAL);
	for (request.qpn = 0; request.qpn <= 2; request.qpn += 2)
		expect_error(ioctl(client.fd, IB_USER_MAD_REGISTER_AGENT2, &request), EINVAL);
	request = raw_registration();
	request.flags = UINT32_MAX;
	expect_error(ioctl(client.fd, IB_USER_MAD_REGISTER_AGENT2, &request), EINVAL);
	assert_int_equal(request.flags, IB_USER_MAD_USER_RMPP);
	expect_nothing_more();
}

static int open_with_old_agent(bool enable_pkey)
{
	struct ib_user_mad_reg_req request = {
		.qpn = 1,
		.mgmt_class = TEST_CLASS,
		.mgmt_class_version = 1,
		.oui = { TEST_OUI >> 16, TEST_OUI >> 8 & 0xff, TEST_OUI & 0xff },
	};
	int fd = open(NEAR_DEVICE, O_RDWR);

	assert_true(fd >= 0);
	if (enable_pkey)
		assert_int_equal(ioctl(fd, IB_USER_MAD_ENABLE_PKEY), 0);
	assert_int_equal(ioctl(fd, IB_USER_MAD_REGISTER_AGENT, &request), 0);
	return fd;
}

TEST(the_header_has_a_pkey_index_only_on_request)
{
	struct packet packet = raw_get(0, 7);
	uint8_t old[OLD_HEADER_SIZE + PACKET_SIZE];
	int fd = open_with_old_agent(false);

	memcpy(mempcpy(old, &packet, OLD_HEADER_SIZE), &packet.mad, PACKET_SIZE);
	assert_int_equal(write(fd, old, sizeof(old)), sizeof(old));
	peer_answer_next(server);
	assert_int_equal(read(fd, old, sizeof(old)), sizeof(old));
	memcpy(&packet, old, OLD_HEADER_SIZE);
	memcpy(&packet.vendor, old + OLD_HEADER_SIZE, PACKET_SIZE);
	assert_int_equal(packet.length, sizeof(old));
	assert_int_equal(packet.mad.method, UMAD_METHOD_GET_RESP);
	assert_int_equal(packet_tid(&packet), 7);
	close(fd);

	fd = open_with_old_agent(true);
	raw_exchange(fd, fd, 0, 8);
	close(fd);
}

static void *read_a_packet(void *fd)
{
	struct packet packet;

	return read(*(int *)fd, &packet, sizeof(packet)) == sizeof(packet) ? fd : NULL;
}

TEST(a_read_waits_for_a_message)
{
	int fd = open_with_old_agent(true);
	struct packet packet = raw_get(0, 1);
	pthread_t reader;
	void *result;

	assert_int_equal(pthread_create(&reader, NULL, read_a_packet, &fd), 0);
	expect_nothing_more();
	assert_int_equal(pthread_tryjoin_np(reader, NULL), EBUSY);
	assert_int_equal(write(fd, &packet, sizeof(packet)), sizeof(packet));
	peer_answer_next(server);
	assert_int_equal(pthread_join(reader, &result), 0);
	assert_non_null(result);
	assert_int_equal(ioctl(fd, FIONBIO, &(int){ true }), 0);
	expect_error(read(fd, &packet, sizeof(packet)), EAGAIN);
	close(fd);
}

TEST(copies_of_a_descriptor_share_all_and_outlive_it)
{
	const int copies[] = { dup(client.fd), fcntl(client.fd, F_DUPFD_CLOEXEC, 0),
			       dup2(client.fd, 100), dup3(client.fd, 101, 0) };

	for (size_t i = 0; i < ARRAY_SIZE(copies); i++) {
		raw_exchange(copies[i], client.fd, client.agent, 1);
		umad_close_port(client.fd);
		client.fd = copies[i];
		expect_nothing_more();
	}
}

TEST(a_closed_descriptors_number_serves_another_file)
{
	int fd = dup(client.fd), ends[2];
	char byte;

	close(fd);
	assert_int_equal(pipe(ends), 0);
	assert_int_equal(ends[0], fd);
	assert_int_equal(write(ends[1], "x", 1), 1);
	assert_int_equal(read(ends[0], &byte, 1), 1);
	close(ends[0]);
	close(ends[1]);
}

TEST(a_descriptor_dies_with_its_device)
{
	struct packet packet = vendor_packet(server.lid, UMAD_METHOD_GET, 1);
	pid_t remover;

	assert_int_equal(
		posix_spawnp(&remover, remove_command[0], NULL, NULL, remove_command, environ), 0);
	assert_int_equal(receive_within(client, PATIENCE_MS), -EIO);
	assert_int_equal(waitpid(remover, NULL, 0), remover);

	for (int i = 0; i < 2; i++) {
		assert_true(events_now(client.fd) & POLLERR);
		assert_int_equal(receive_within(client, 0), -EIO);
		expect_refusal(client, packet, PACKET_SIZE, EIO);
		expect_error(read(client.fd, &packet, sizeof(packet)), EIO);
		expect_error(write(client.fd, &packet, sizeof(packet)), EIO);
	}
}

#define RULE(test) cmocka_unit_test_setup_teardown(test, open_peers, close_peers)

int main(int argc, char **argv)
{
	static const struct CMUnitTest rules[] = {
		RULE(adapters_describe_themselves),
		RULE(what_does_not_exist_is_refused),
		RULE(buffers_have_a_pkey_index),
		RULE(overlapping_registrations_are_refused),
		RULE(senseless_registrations_are_refused),
		RULE(a_descriptor_holds_32_agents),
		RULE(a_request_goes_by_class_version_method_and_oui),
		RULE(an_unclaimed_get_is_refused_and_other_methods_are_not),
		RULE(the_adapter_answers_smps_before_any_agent),
		RULE(a_directed_route_must_leave_by_its_own_port),
		RULE(the_descriptor_is_readable_exactly_while_a_message_waits),
		RULE(a_delivery_has_the_senders_address),
		RULE(the_top_of_a_tid_belongs_to_the_agent),
		RULE(only_an_awaited_response_is_delivered),
		RULE(a_pending_tid_cannot_be_sent_again),
		RULE(a_request_is_retried_and_then_comes_back_once),
		RULE(an_unroutable_lid_takes_every_timeout),
		RULE(unregistering_cancels_in_silence),
		RULE(a_send_has_a_possible_length_and_agent),
		RULE(rmpp_messages_arrive_whole),
		RULE(an_agent_without_rmpp_gets_the_first_segment),
		RULE(a_buffer_below_one_packet_is_refused),
		RULE(issm_has_one_holder),
		RULE(a_wait_for_issm_can_be_cancelled),
		RULE(threads_share_a_descriptor_and_can_be_cancelled),
		RULE(the_device_file_serves_without_libibumad),
		RULE(the_device_file_refuses_what_is_wrong),
		RULE(the_header_has_a_pkey_index_only_on_request),
		RULE(a_read_waits_for_a_message),
		RULE(copies_of_a_descriptor_share_all_and_outlive_it),
		RULE(a_closed_descriptors_number_serves_another_file),
		RULE(a_descriptor_dies_with_its_device),
	};

	if (argc < 4) {
		fprintf(stderr, "usage: umad_contract NEAR FAR REMOVE...\n");
		return EXIT_FAILURE;
	}
	near = argv[1];
	far = argv[2];
	remove_command = argv + 3;
	return cmocka_run_group_tests(rules, NULL, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
}
