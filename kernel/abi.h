/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What gsad and the ib_gsad module say to each other. Each open descriptor of /dev/ib_gsad serves
 * one adapter, and each read() or write() moves one whole message.
 *
 *   gsad                       module
 *   ib_gsad_adapter    ->                         first, and again after each change
 *                      <-      ib_gsad_status     likewise
 *   ib_gsad_packet     <->     ib_gsad_packet     datagrams, MADs among them
 *   ib_gsad_query      <->     ib_gsad_query      a MAD for the adapter's own firmware
 *                      <-      ib_gsad_transfer   may these RC or UC messages go?
 *   ib_gsad_verdict    ->                         the module then copies their data itself
 *
 * A malformed message is refused with EINVAL, and changes nothing.
 */
#pragma once

#include <linux/types.h>

/* Raise it with any change to this file. */
#define IB_GSAD_VERSION 1

/* Of the misc device. Adapter N has the parent /sys/devices/ib_gsad.N. */
#define IB_GSAD_NAME "ib_gsad"

#define IB_GSAD_MAX_ADAPTERS 1024
#define IB_GSAD_MAX_PORTS 8
#define IB_GSAD_MAX_GUIDS 8
#define IB_GSAD_MAX_PKEYS 128
#define IB_GSAD_MAX_PAYLOAD 4096
#define IB_GSAD_MAD_SIZE 256
#define IB_GSAD_DESCRIPTION_SIZE 64

enum ib_gsad_type {
	IB_GSAD_ADAPTER = 1,
	IB_GSAD_STATUS,
	IB_GSAD_PACKET,
	IB_GSAD_QUERY,
	IB_GSAD_TRANSFER,
	IB_GSAD_VERDICT,
};

struct ib_gsad_header {
	__u16 type;
	__u16 port; /* from 1; 0 in a message about the whole adapter */
};

/* The values are those of struct ib_port_attr. */
struct ib_gsad_port {
	__be64 gid_prefix;
	__be64 guids[IB_GSAD_MAX_GUIDS];
	__u16 pkeys[IB_GSAD_MAX_PKEYS];
	__u32 capabilities;
	__u16 capabilities2;
	__u16 lid, sm_lid;
	__u16 pkey_violations, qkey_violations;
	__u16 speed;
	__u8 width;
	__u8 state, physical_state;
	__u8 lmc, sm_sl, subnet_timeout;
	__u8 max_mtu, mtu, vl_cap;
	__u8 reregistrations; /* how often a manager has asked for that; it wraps */
	__u8 reserved[6];
};

enum ib_gsad_trait {
	IB_GSAD_NO_QP0 = 1 << 0,
	IB_GSAD_NO_SA = 1 << 1, /* a plane's device, which is there for its QP0 */
	IB_GSAD_NO_VERBS = 1 << 2,
	IB_GSAD_GRH_REQUIRED = 1 << 3,
	IB_GSAD_VIRTUAL = 1 << 4, /* its parent has the link "physfn" */
	IB_GSAD_ALL_TRAITS = (1 << 5) - 1,
};

/* What cannot change while the kernel has the device. */
struct ib_gsad_identity {
	__be64 guid, system_guid;
	__u32 traits;
	__u8 port_count, guid_count, pkey_count;
	__u8 vpd_size;
	__u8 vpd[32]; /* for its parent's file "vpd" */
};

/*
 * The first of these on a descriptor takes over the adapter with that GUID, if a gsad has left one
 * behind, or else makes one. Later ones change only `present`, the firmware and the ports.
 *
 *   EPROTO   another version
 *   EBUSY    another descriptor has the adapter
 *   EEXIST   the one that was left behind has another identity
 *   ENOENT   there is none to remove
 *   ENOSPC   there are IB_GSAD_MAX_ADAPTERS
 */
struct ib_gsad_adapter {
	struct ib_gsad_header header;
	__u32 version; /* keeps this place in every version */
	struct ib_gsad_identity identity;
	char description[IB_GSAD_DESCRIPTION_SIZE];
	__u16 firmware[3];
	__u8 present; /* 0 removes the adapter */
	__u8 reserved;
	struct ib_gsad_port ports[IB_GSAD_MAX_PORTS];
};

enum ib_gsad_phase {
	IB_GSAD_ARRIVING,
	IB_GSAD_PRESENT,
	IB_GSAD_LEAVING,
	IB_GSAD_GONE,
};

/* What the kernel and its programs have made of the adapter. It is read before all else. */
struct ib_gsad_status {
	struct ib_gsad_header header;
	__u16 number;
	__u16 phase;
	__s32 error; /* a negative errno, if it is gone because the kernel refused it */
	__u32 capabilities[IB_GSAD_MAX_PORTS]; /* the bits that software has set, such as IsSM */
	char description[IB_GSAD_DESCRIPTION_SIZE];
};

enum ib_gsad_route_flag {
	IB_GSAD_GLOBAL = 1 << 0, /* there is a GRH */
	IB_GSAD_RELIABLE = 1 << 1,
	IB_GSAD_IMMEDIATE = 1 << 2,
	IB_GSAD_SOLICITED = 1 << 3,
};

struct ib_gsad_route {
	__u32 source_qp, destination_qp;
	__u16 slid, dlid;
	__u16 pkey;
	__u16 pkey_index; /* in the table of the header's port */
	__u8 sl;
	__u8 flags;
	__u8 reserved[2];
};

struct ib_gsad_grh {
	__be32 version_class_flow;
	__be16 payload_length;
	__u8 next_header, hop_limit;
	__u8 sgid[16], dgid[16];
};

/*
 * The message ends with its payload. A write that no queue pair takes fails all the same:
 *
 *   ENXIO          there is none
 *   EACCES         it has another P_Key
 *   EKEYREJECTED   it has another Q_Key
 *   ENOBUFS        it has no buffer
 */
struct ib_gsad_packet {
	struct ib_gsad_header header;
	struct ib_gsad_route route;
	__u32 qkey;
	__be32 immediate;
	struct ib_gsad_grh grh;
	__u8 payload[IB_GSAD_MAX_PAYLOAD];
};

#define IB_GSAD_PACKET_SIZE(payload_size) \
	(sizeof(struct ib_gsad_packet) - IB_GSAD_MAX_PAYLOAD + (payload_size))

enum ib_gsad_outcome {
	IB_GSAD_FAILED,
	IB_GSAD_ANSWERED,
	IB_GSAD_FOR_AGENTS, /* firmware leaves it to the kernel's MAD agents */
};

/* A directed SMP of no hops, or what a counter's file in sysfs asks. The caller waits for it. */
struct ib_gsad_query {
	struct ib_gsad_header header;
	__u32 serial;
	__u32 outcome; /* in gsad's reply */
	__u32 reserved;
	__u8 mad[IB_GSAD_MAD_SIZE];
};

struct ib_gsad_load {
	__u32 packets;
	__u32 bytes; /* of their payloads */
};

struct ib_gsad_transfer {
	struct ib_gsad_header header;
	struct ib_gsad_route route;
	__u32 serial;
	__u32 patience_ms; /* after which all the sender's tries are spent; 0 for never */
	struct ib_gsad_load out, back;
};

struct ib_gsad_verdict {
	struct ib_gsad_header header;
	__u32 qp, serial;
	__u16 peer;	 /* the number of the adapter that the messages reach */
	__u16 peer_port; /* 0 if they are lost */
};

union ib_gsad_message {
	struct ib_gsad_header header;
	struct ib_gsad_adapter adapter;
	struct ib_gsad_status status;
	struct ib_gsad_packet packet;
	struct ib_gsad_query query;
	struct ib_gsad_transfer transfer;
	struct ib_gsad_verdict verdict;
};
