/* For tests that are plain libibumad programs: two ends that exchange vendor MADs. */
#pragma once

#include <errno.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sm.h>
#include <infiniband/umad_types.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>

#include "gsad/util/macros.h"
#include "support/test.h"

/* A class and an OUI that nothing else answers. */
#define TEST_CLASS 0x37
#define TEST_OUI 0x02abcd
#define TEST_ATTRIBUTE 0xff10

#define PACKET_SIZE ((int)sizeof(struct umad_packet))
#define VENDOR_HEADER_SIZE ((int)offsetof(struct umad_vendor_packet, data))

/* Only a failing test waits this long. */
#define PATIENCE_MS 30000

struct peer {
	int fd;
	int agent;
	uint16_t lid;
};

/* A umad buffer with room for one packet. */
struct packet {
	uint32_t agent, status, timeout_ms, retries, length;
	ib_mad_addr_t address;
	union {
		struct umad_hdr mad;
		struct umad_vendor_packet vendor;
		struct umad_smp smp;
	};
};

/* @methods has a bit for each method below 64. */
static inline struct umad_reg_attr test_registration(uint64_t methods)
{
	return (struct umad_reg_attr){
		.mgmt_class = TEST_CLASS,
		.mgmt_class_version = 1,
		.method_mask = { methods },
		.oui = TEST_OUI,
		.rmpp_version = UMAD_RMPP_VERSION,
	};
}

static inline struct peer peer_open_with(const char *adapter, struct umad_reg_attr registration)
{
	struct peer peer = { .fd = umad_open_port(adapter, UMAD_ANY_PORT) };
	umad_port_t port;
	uint32_t agent;

	assert_true(peer.fd >= 0);
	assert_int_equal(umad_register2(peer.fd, &registration, &agent), 0);
	assert_int_equal(umad_get_port(adapter, UMAD_ANY_PORT, &port), 0);
	peer.agent = (int)agent;
	peer.lid = (uint16_t)port.base_lid;
	umad_release_port(&port);
	return peer;
}

static inline struct peer peer_open(const char *adapter, uint64_t methods)
{
	return peer_open_with(adapter, test_registration(methods));
}

static inline struct packet vendor_packet(uint16_t lid, uint8_t method, uint64_t tid)
{
	return (struct packet){
		.address = { .lid = htobe16(lid), .qpn = htobe32(1), .qkey = htobe32(UMAD_QKEY) },
		.vendor.mad_hdr = {
			.base_version = UMAD_BASE_VERSION,
			.mgmt_class = TEST_CLASS,
			.class_version = 1,
			.method = method,
			.tid = htobe64(tid),
			.attr_id = htobe16(TEST_ATTRIBUTE),
		},
		.vendor.oui = { TEST_OUI >> 16, TEST_OUI >> 8 & 0xff, TEST_OUI & 0xff },
	};
}

/* The half of the TID that the sender chose. */
static inline uint32_t packet_tid(const struct packet *packet)
{
	return (uint32_t)be64toh(packet->mad.tid);
}

static inline void peer_send(struct peer peer, struct packet packet, int timeout_ms, int retries)
{
	assert_int_equal(umad_send(peer.fd, peer.agent, &packet, PACKET_SIZE, timeout_ms, retries),
			 0);
}

static inline void peer_get(struct peer from, struct peer to, uint64_t tid)
{
	peer_send(from, vendor_packet(to.lid, UMAD_METHOD_GET, tid), PATIENCE_MS, 0);
}

static inline struct packet peer_receive(struct peer peer)
{
	struct packet packet;
	int length = PACKET_SIZE;

	assert_true(umad_recv(peer.fd, &packet, &length, PATIENCE_MS) >= 0);
	assert_int_equal(length, packet.status ? (int)sizeof(packet.mad) : PACKET_SIZE);
	return packet;
}

/* Turns a request into its response. All of the address but the Q_Key serves as it came. */
static inline struct packet response_to(struct packet request)
{
	request.mad.method = UMAD_METHOD_GET_RESP;
	request.address.qkey = htobe32(UMAD_QKEY);
	return request;
}

static inline void peer_answer_next(struct peer peer)
{
	peer_send(peer, response_to(peer_receive(peer)), 0, 0);
}

static inline void expect_response(struct peer peer, uint32_t tid)
{
	struct packet packet = peer_receive(peer);

	assert_int_equal(packet.status, 0);
	assert_int_equal(packet.mad.method, UMAD_METHOD_GET_RESP);
	assert_int_equal(packet_tid(&packet), tid);
}

static inline void expect_refusal(struct peer peer, struct packet packet, int length, int error)
{
	assert_int_equal(umad_send(peer.fd, peer.agent, &packet, length, PATIENCE_MS, 0), -EIO);
	assert_int_equal(errno, error);
}

static inline int events_now(int fd)
{
	struct pollfd descriptor = { .fd = fd, .events = POLLIN | POLLOUT };

	assert_true(poll(&descriptor, 1, 0) >= 0);
	return descriptor.revents;
}
