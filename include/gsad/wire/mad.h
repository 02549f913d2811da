/* What all management classes share. The envelopes and most constants are rdma-core's. */
#pragma once

#include <infiniband/umad_sm.h>
#include <infiniband/umad_types.h>
#include <stdbool.h>

#include "gsad/wire/field.h"

#define MAD_SIZE 256
#define MAD_HEADER_SIZE 24
/* The longest message of many segments that gsad builds or carries. */
#define MAD_MAX_LENGTH (64U << 20)

#define GID_SIZE 16
#define DEFAULT_GID_PREFIX UINT64_C(0xfe80000000000000)

#define LID_UNICAST_MAX 0xbfff
#define LID_MULTICAST_BASE 0xc000
#define LID_PERMISSIVE 0xffff

#define PKEY_DEFAULT 0xffff
#define PKEY_FULL_MEMBER 0x8000
#define PKEY_BASE_MASK 0x7fff

#define OUI_MELLANOX 0x0002c9

/* Of ibping and ibsysstat, under OpenIB's OUI. */
#define CLASS_PING 0x32
#define CLASS_SYSSTAT 0x33

enum management_qp {
	QP_SMI = 0,
	QP_GSI = 1,
};

enum mad_status {
	MAD_OK = UMAD_STATUS_SUCCESS,
	MAD_BUSY = UMAD_STATUS_BUSY,
	MAD_BAD_VERSION = UMAD_STATUS_BAD_VERSION,
	MAD_BAD_METHOD = UMAD_STATUS_METHOD_NOT_SUPPORTED,
	MAD_BAD_ATTRIBUTE = UMAD_STATUS_ATTR_NOT_SUPPORTED,
	MAD_BAD_VALUE = UMAD_STATUS_INVALID_ATTR_VALUE,

	/* What a class may tell the dispatcher instead; these never reach the wire. */
	MAD_SILENT = 0x10000, /* finished, with no reply */
	MAD_DEFERRED,	      /* the class keeps the reply, and sends it later */
};

/* A status of the class's own, such as the SA's. */
#define MAD_CLASS_STATUS(code) ((enum mad_status)((code) << 8))

static inline bool lid_is_unicast(uint16_t lid)
{
	return lid && lid <= LID_UNICAST_MAX;
}

/* The same partition, and at least one full member. */
static inline bool pkey_matches(uint16_t a, uint16_t b)
{
	return (a & PKEY_BASE_MASK) && !((a ^ b) & PKEY_BASE_MASK) && (a | b) & PKEY_FULL_MEMBER;
}

static inline bool class_is_smp(uint8_t mgmt_class)
{
	return mgmt_class == UMAD_CLASS_SUBN_LID_ROUTED ||
	       mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE;
}

static inline bool class_has_oui(uint8_t mgmt_class)
{
	return mgmt_class >= UMAD_CLASS_VENDOR_RANGE2_START &&
	       mgmt_class <= UMAD_CLASS_VENDOR_RANGE2_END;
}

static inline enum management_qp class_queue_pair(uint8_t mgmt_class)
{
	return class_is_smp(mgmt_class) ? QP_SMI : QP_GSI;
}

static inline bool method_is_response(uint8_t method)
{
	return method & UMAD_METHOD_RESP_MASK;
}

/* The status without a directed route's direction bit. */
static inline uint16_t header_status(const struct umad_hdr *header)
{
	uint16_t status = be16toh(header->status);

	if (header->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		status &= (uint16_t)~UMAD_SMP_DIRECTION;
	return status;
}

/* Of a whole MAD in a class that has one. */
static inline uint32_t vendor_oui(const uint8_t *mad)
{
	return (uint32_t)bits_get(mad, 8 * offsetof(struct umad_vendor_packet, oui), 24);
}

#define CLASS_NAME_SIZE sizeof("class_0x00")

/* "smp", "smp_directed", "sa", "pma", "cm", or else "class_0x21". Stable, for JSON and metrics. */
const char *class_name(uint8_t mgmt_class, char buffer[static CLASS_NAME_SIZE]);

/* The common part of a status, in words. */
const char *status_text(uint16_t status);

/* Zeroes every key in a MAD of @length bytes, and all data that might hold one. */
void mad_mask_keys(uint8_t *mad, size_t length);

#define CLASS_PORT_INFO_FIELDS(F, p)                                \
	F(p, base_version, "BaseVersion", 0, 8, DECIMAL)            \
	F(p, class_version, "ClassVersion", 8, 8, DECIMAL)          \
	F(p, capabilities, "CapabilityMask", 16, 16, HEX)           \
	F(p, capabilities2, "CapabilityMask2", 32, 27, HEX)         \
	F(p, response_time, "RespTimeVal", 59, 5, DECIMAL)          \
	F(p, redirect_gid, "RedirectGID", 64, 128, GID)             \
	F(p, redirect_traffic_class, "RedirectTC", 192, 8, DECIMAL) \
	F(p, redirect_sl, "RedirectSL", 200, 4, DECIMAL)            \
	F(p, redirect_flow_label, "RedirectFL", 204, 20, DECIMAL)   \
	F(p, redirect_lid, "RedirectLID", 224, 16, DECIMAL)         \
	F(p, redirect_pkey, "RedirectPKey", 240, 16, HEX)           \
	F(p, redirect_qp, "RedirectQP", 264, 24, HEX)               \
	F(p, redirect_qkey, "RedirectQKey", 288, 32, HEX)           \
	F(p, trap_gid, "TrapGID", 320, 128, GID)                    \
	F(p, trap_traffic_class, "TrapTC", 448, 8, DECIMAL)         \
	F(p, trap_sl, "TrapSL", 456, 4, DECIMAL)                    \
	F(p, trap_flow_label, "TrapFL", 460, 20, DECIMAL)           \
	F(p, trap_lid, "TrapLID", 480, 16, DECIMAL)                 \
	F(p, trap_pkey, "TrapPKey", 496, 16, HEX)                   \
	F(p, trap_hop_limit, "TrapHL", 512, 8, DECIMAL)             \
	F(p, trap_qp, "TrapQP", 520, 24, HEX)                       \
	F(p, trap_qkey, "TrapQKey", 544, 32, HEX)
DECLARE_LAYOUT(class_port_info, CLASS_PORT_INFO_FIELDS);
