/*
 * What libgsad-umad.so says on gsad's socket: one request, in one write, and one reply per
 * connection. Both ends are built together and run on one machine, so the structures travel as
 * they are.
 */
#pragma once

#include <infiniband/umad.h>
#include <stdint.h>

#include "gsad/util/error.h"

/* The socket's other users begin with '{', which this does in neither byte order. */
#define ATTACH_MAGIC UINT32_C(0x01616d01)
/* Raise it with any change to this header or to ring.h. */
#define ATTACH_VERSION 4

#define ATTACH_NODE_NAME_SIZE 256
#define ATTACH_PROGRAM_NAME_SIZE 32
#define ATTACH_MAX_PKEYS 128

enum attach_operation {
	/* The reply describes the node. */
	ATTACH_DESCRIBE,
	/* The reply carries a ring, and the connection becomes the program's descriptor. */
	ATTACH_OPEN,
	/* The port has IsSM until the connection closes. Fails with EAGAIN if it is held. */
	ATTACH_TRY_ISSM,
	/* The same, but the reply waits until the port is free. */
	ATTACH_WAIT_ISSM,
};

struct attach_request {
	uint32_t magic;
	uint32_t version;
	uint32_t operation;
	uint32_t port;
	char node[ATTACH_NODE_NAME_SIZE]; /* empty for the default node */
	char program[ATTACH_PROGRAM_NAME_SIZE];
};

struct attach_port_info {
	__be64 gid_prefix;
	__be64 guid;
	__be32 capabilities;
	uint16_t lid;
	uint16_t sm_lid;
	uint16_t gbps;
	uint16_t pkey_count;
	uint8_t lmc;
	uint8_t sm_sl;
	uint8_t state;
	uint8_t physical_state;
	uint16_t pkeys[ATTACH_MAX_PKEYS];
};

/* A switch shows port 0 alone; other nodes show ports from 1 up. */
struct attach_node_info {
	char name_prefix[UMAD_CA_NAME_LEN];
	__be64 guid;
	__be64 system_guid;
	uint32_t revision;
	uint16_t device_id;
	uint8_t type;
	uint8_t first_port;
	uint8_t last_port;
	struct attach_port_info ports[UMAD_CA_MAX_PORTS];
};

/* The first two members keep their place in every version, so that a mismatch can be told. */
struct attach_reply {
	int32_t result;	    /* 0 or a negative errno */
	struct error error; /* empty if the errno says it all */
	struct attach_node_info node;
};
