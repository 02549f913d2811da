/* Messages of many segments travel whole, but programs still see the first segment's header. */
#include <infiniband/umad_sa.h>

#include "internal.h"

enum {
	RMPP_TYPE_DATA = 1,
	RMPP_FLAG_FIRST = 1 << 1,
	RMPP_FLAG_LAST = 1 << 2,
};

uint32_t segments_header_size(uint8_t mgmt_class)
{
	switch (mgmt_class) {
	case UMAD_CLASS_SUBN_ADM:
		return offsetof(struct umad_sa_packet, data);
	case UMAD_CLASS_DEVICE_MGMT:
	case UMAD_CLASS_DEVICE_ADM:
	case UMAD_CLASS_BIS:
		return offsetof(struct umad_dm_packet, data);
	default:
		return class_has_oui(mgmt_class) ? offsetof(struct umad_vendor_packet, data)
						 : MAD_HEADER_SIZE;
	}
}

bool class_has_rmpp(uint8_t mgmt_class)
{
	return segments_header_size(mgmt_class) > MAD_HEADER_SIZE;
}

bool segments_active(const uint8_t *mad)
{
	const struct umad_rmpp_packet *packet = (const void *)mad;

	return packet->rmpp_hdr.rmpp_rtime_flags & UMAD_RMPP_FLAG_ACTIVE &&
	       class_has_rmpp(packet->mad_hdr.mgmt_class);
}

void segments_mark_first(uint8_t *mad, uint8_t mgmt_class, uint32_t length)
{
	struct umad_rmpp_packet *packet = (void *)mad;
	uint32_t header_size = segments_header_size(mgmt_class);
	uint32_t data_size = length - header_size;
	uint32_t segments = MAX(DIV_ROUND_UP(data_size, MAD_SIZE - header_size), 1);
	/* The payload counts the class's header once for each segment. */
	uint32_t repeated = header_size - (uint32_t)offsetof(struct umad_rmpp_packet, data);

	packet->rmpp_hdr = (struct umad_rmpp_hdr){
		.rmpp_version = UMAD_RMPP_VERSION,
		.rmpp_type = RMPP_TYPE_DATA,
		.rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE | RMPP_FLAG_FIRST |
				    (segments == 1 ? RMPP_FLAG_LAST : 0),
		.seg_num = htobe32(1),
		.paylen_newwin = htobe32(data_size + segments * repeated),
	};
}
