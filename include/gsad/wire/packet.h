/* The packet around a MAD: an unreliable datagram, as a link would carry it. */
#pragma once

#include "gsad/wire/mad.h"

#define LRH_SIZE 8
#define GRH_SIZE 40
#define BTH_SIZE 12
#define AETH_SIZE 4	  /* in an acknowledgement */
#define TRANSPORT_SIZE 20 /* BTH and DETH */
#define ICRC_SIZE 4
#define VCRC_SIZE 2
#define PACKET_MAX_SIZE (LRH_SIZE + GRH_SIZE + TRANSPORT_SIZE + MAD_SIZE + ICRC_SIZE + VCRC_SIZE)

/* Lengths and data counters count words, and leave the VCRC out. */
#define PACKET_WORD_SIZE 4
#define PACKET_WORDS ((LRH_SIZE + TRANSPORT_SIZE + MAD_SIZE + ICRC_SIZE) / PACKET_WORD_SIZE)
#define GRH_WORDS (GRH_SIZE / PACKET_WORD_SIZE)

#define VL_MANAGEMENT 15

/* In host order. */
struct packet_route {
	uint16_t slid, dlid;
	uint8_t sl;
	uint16_t pkey;
	uint32_t qkey;
	uint32_t source_qp, destination_qp;

	bool global; /* there is a GRH, with the rest */
	uint8_t hop_limit;
	uint8_t traffic_class;
	uint32_t flow_label;
	uint8_t sgid[GID_SIZE], dgid[GID_SIZE];
};

/* Returns the packet's size. Both CRCs are left zero. */
size_t packet_build(uint8_t packet[static PACKET_MAX_SIZE], const struct packet_route *route,
		    const uint8_t mad[static MAD_SIZE]);

void packet_build_grh(uint8_t grh[static GRH_SIZE], const struct packet_route *route);

/* The MAD in a packet of @size bytes that packet_build() made. */
static inline const uint8_t *packet_mad(const uint8_t *packet, size_t size)
{
	return packet + size - VCRC_SIZE - ICRC_SIZE - MAD_SIZE;
}

#define LRH_FIELDS(F, p)                         \
	F(p, vl, "VL", 0, 4, DECIMAL)            \
	F(p, sl, "SL", 8, 4, DECIMAL)            \
	F(p, next_header, "LNH", 14, 2, DECIMAL) \
	F(p, dlid, "DLID", 16, 16, DECIMAL)      \
	F(p, words, "PktLen", 37, 11, DECIMAL)   \
	F(p, slid, "SLID", 48, 16, DECIMAL)
LRH_FIELDS(FIELD_ACCESS, lrh)

#define GRH_FIELDS(F, p)                                \
	F(p, version, "IPVer", 0, 4, DECIMAL)           \
	F(p, traffic_class, "TClass", 4, 8, DECIMAL)    \
	F(p, flow_label, "FlowLabel", 12, 20, DECIMAL)  \
	F(p, payload_length, "PayLen", 32, 16, DECIMAL) \
	F(p, next_header, "NxtHdr", 48, 8, HEX)         \
	F(p, hop_limit, "HopLmt", 56, 8, DECIMAL)       \
	F(p, sgid, "SGID", 64, 128, GID)                \
	F(p, dgid, "DGID", 192, 128, GID)
GRH_FIELDS(FIELD_ACCESS, grh)
