#include "gsad/wire/packet.h"

#define LRH_NEXT_TRANSPORT 2
#define LRH_NEXT_GRH 3
#define GRH_VERSION 6
#define GRH_NEXT_TRANSPORT 0x1b
#define OPCODE_UD_SEND_ONLY 0x64

#define TRANSPORT_FIELDS(F, p)                      \
	F(p, opcode, "OpCode", 0, 8, HEX)           \
	F(p, pkey, "P_Key", 16, 16, HEX)            \
	F(p, destination_qp, "DestQP", 40, 24, HEX) \
	F(p, qkey, "Q_Key", 96, 32, HEX)            \
	F(p, source_qp, "SrcQP", 136, 24, HEX)
TRANSPORT_FIELDS(FIELD_ACCESS, transport)

void packet_build_grh(uint8_t grh[static GRH_SIZE], const struct packet_route *route)
{
	grh_set_version(grh, GRH_VERSION);
	grh_set_traffic_class(grh, route->traffic_class);
	grh_set_flow_label(grh, route->flow_label);
	grh_set_payload_length(grh, TRANSPORT_SIZE + MAD_SIZE + ICRC_SIZE);
	grh_set_next_header(grh, GRH_NEXT_TRANSPORT);
	grh_set_hop_limit(grh, route->hop_limit);
	grh_set_sgid(grh, route->sgid);
	grh_set_dgid(grh, route->dgid);
}

size_t packet_build(uint8_t packet[static PACKET_MAX_SIZE], const struct packet_route *route,
		    const uint8_t mad[static MAD_SIZE])
{
	uint16_t words = PACKET_WORDS + (route->global ? GRH_WORDS : 0);
	uint8_t *transport = packet + LRH_SIZE + (route->global ? GRH_SIZE : 0);

	memset(packet, 0, PACKET_MAX_SIZE);
	lrh_set_vl(packet, route->destination_qp == QP_SMI ? VL_MANAGEMENT : 0);
	lrh_set_sl(packet, route->sl);
	lrh_set_next_header(packet, route->global ? LRH_NEXT_GRH : LRH_NEXT_TRANSPORT);
	lrh_set_dlid(packet, route->dlid);
	lrh_set_words(packet, words);
	lrh_set_slid(packet, route->slid);
	if (route->global)
		packet_build_grh(packet + LRH_SIZE, route);

	transport_set_opcode(transport, OPCODE_UD_SEND_ONLY);
	transport_set_pkey(transport, route->pkey);
	transport_set_destination_qp(transport, route->destination_qp);
	transport_set_qkey(transport, route->qkey);
	transport_set_source_qp(transport, route->source_qp);
	memcpy(transport + TRANSPORT_SIZE, mad, MAD_SIZE);
	return (size_t)words * PACKET_WORD_SIZE + VCRC_SIZE;
}
