#include "gsad/wire/segments.h"

#include <infiniband/umad_sa.h>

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

/* A lone segment is a full packet with a number. */
bool segments_are_whole(const uint8_t *mad, uint32_t length)
{
	const struct umad_rmpp_packet *packet = (const void *)mad;

	if (length > MAD_SIZE)
		return class_has_rmpp(packet->mad_hdr.mgmt_class);
	return segments_active(mad) && length >= segments_header_size(packet->mad_hdr.mgmt_class) &&
	       (length < MAD_SIZE || !packet->rmpp_hdr.seg_num);
}

uint32_t segments_count(uint8_t mgmt_class, uint32_t length)
{
	uint32_t header_size = segments_header_size(mgmt_class);

	return length > MAD_SIZE ? DIV_ROUND_UP(length - header_size, MAD_SIZE - header_size) : 1;
}

void segments_mark(uint8_t *mad, uint32_t length, uint32_t index)
{
	struct umad_rmpp_packet *packet = (void *)mad;
	uint32_t header_size = segments_header_size(packet->mad_hdr.mgmt_class);
	uint32_t left = segments_count(packet->mad_hdr.mgmt_class, length) - index;
	uint32_t data_left = length - header_size - index * (MAD_SIZE - header_size);
	/* The payload counts the class's header once for each segment. */
	uint32_t repeated = header_size - (uint32_t)offsetof(struct umad_rmpp_packet, data);

	packet->rmpp_hdr = (struct umad_rmpp_hdr){
		.rmpp_version = UMAD_RMPP_VERSION,
		.rmpp_type = RMPP_TYPE_DATA,
		.rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE | (index ? 0 : RMPP_FLAG_FIRST) |
				    (left == 1 ? RMPP_FLAG_LAST : 0),
		.seg_num = htobe32(index + 1),
		.paylen_newwin = !index || left == 1 ? htobe32(data_left + left * repeated) : 0,
	};
}

void segments_cut(uint8_t segment[static MAD_SIZE], const uint8_t *message, uint32_t length,
		  uint32_t index)
{
	uint32_t header_size = segments_header_size(((const struct umad_hdr *)message)->mgmt_class);
	uint32_t start = header_size + index * (MAD_SIZE - header_size);

	memset(segment, 0, MAD_SIZE);
	memcpy(segment, message, MIN(header_size, length));
	if (length < start)
		return;
	memcpy(segment + header_size, message + start, MIN(MAD_SIZE - header_size, length - start));
	if (length != MAD_SIZE && segments_active(segment))
		segments_mark(segment, length, index);
}
