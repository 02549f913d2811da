/*
 * What libgsad-umad.so says on gsad's socket: one request, in one write, and one reply per
 * connection. Both ends are built together and run on one machine, so the structures travel as
 * they are.
 */
#pragma once

#include <infiniband/umad.h>
#include <stdint.h>

#include "gsad/util/error.h"
#include "gsad/wire/port_event.h"
#include "gsad/wire/smp.h"

/* The socket's other users begin with '{', which this does in neither byte order. */
#define ATTACH_MAGIC UINT32_C(0x01616d01)
/* Raise it with any change to this header or to ring.h. */
#define ATTACH_VERSION 6

#define ATTACH_NODE_NAME_SIZE 256
#define ATTACH_PROGRAM_NAME_SIZE 32
#define ATTACH_MAX_PKEYS 128
#define ATTACH_MAX_GUIDS 8
#define ATTACH_FIRMWARE_SIZE 36

enum attach_operation {
	/* The reply describes the node. */
	ATTACH_DESCRIBE,
	/* The reply carries a ring, and the connection becomes the program's descriptor. */
	ATTACH_OPEN,
	/* The port has IsSM until the connection closes. Fails with EAGAIN if it is held. */
	ATTACH_TRY_ISSM,
	/* The same, but the reply waits until the port is free. */
	ATTACH_WAIT_ISSM,
	/* After the reply, each event of the node's ports comes as a struct attach_event. */
	ATTACH_EVENTS,
};

struct attach_request {
	uint32_t magic;
	uint32_t version;
	uint32_t operation;
	uint32_t port;
	uint32_t member;		  /* which of its adapters, if the node is a host */
	char node[ATTACH_NODE_NAME_SIZE]; /* empty for the default node */
	char program[ATTACH_PROGRAM_NAME_SIZE];
};

struct attach_port_info {
	uint8_t info[SMP_DATA_SIZE]; /* PortInfo, without the M_Key */
	__be64 guids[ATTACH_MAX_GUIDS];
	uint8_t speed; /* enum link_speed */
	uint16_t gbps;
	uint16_t pkey_count;
	uint16_t pkeys[ATTACH_MAX_PKEYS];
};

/* A switch shows port 0 alone; other nodes show ports from 1 up. */
struct attach_node_info {
	char name_prefix[UMAD_CA_NAME_LEN];
	char device_name[UMAD_CA_NAME_LEN]; /* the one that it has in its host, or empty */
	char firmware[ATTACH_FIRMWARE_SIZE];
	uint32_t members; /* how many adapters the request's name stands for */
	uint32_t vendor_id;
	__be64 guid;
	__be64 system_guid;
	uint32_t revision;
	uint16_t device_id;
	uint8_t type;
	uint8_t first_port;
	uint8_t last_port;
	struct attach_port_info ports[UMAD_CA_MAX_PORTS];
};

/* Those that Linux has too. */
#define ATTACH_EVENTS_SENT                                                       \
	(BIT(EVENT_LINK_DOWN) | BIT(EVENT_ACTIVE) | BIT(EVENT_LID_CHANGE) |      \
	 BIT(EVENT_GID_CHANGE) | BIT(EVENT_PKEY_CHANGE) | BIT(EVENT_SM_CHANGE) | \
	 BIT(EVENT_CLIENT_REREGISTER))

struct attach_event {
	uint8_t port;
	uint8_t kind; /* enum port_event */
};

/* The first two members keep their place in every version, so that a mismatch can be told. */
struct attach_reply {
	int32_t result;	    /* 0 or a negative errno */
	struct error error; /* empty if the errno says it all */
	struct attach_node_info node;
};
