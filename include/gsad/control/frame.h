/*
 * What a capture sends for each packet or drop. Frames follow an item as its bytes, and the item
 * says how long each is, so that a later version may add fields at the end.
 */
#pragma once

#include "gsad/wire/packet.h"

#define FRAME_NAME_SIZE 80
#define FRAME_REASON_SIZE 24
#define FRAME_PACKET_OFFSET 128
#define FRAME_SIZE (FRAME_PACKET_OFFSET + PACKET_MAX_SIZE)

enum frame_event {
	FRAME_SENT,
	FRAME_RECEIVED,
	FRAME_DROPPED,
};

/*
 * The time is in nanoseconds since 1970. The name is a soft node's description or a hardware
 * device's, not escaped. The length is that of the whole message.
 */
#define FRAME_FIELDS(F, p)                                 \
	F(p, time, "Time", 0, 64, DECIMAL)                 \
	F(p, lost_before, "LostBefore", 64, 64, DECIMAL)   \
	F(p, length, "Length", 128, 32, DECIMAL)           \
	F(p, packet_size, "PacketSize", 160, 16, DECIMAL)  \
	F(p, event, "Event", 176, 8, DECIMAL)              \
	F(p, port, "Port", 184, 8, DECIMAL)                \
	F(p, name, "Name", 192, 8 * FRAME_NAME_SIZE, TEXT) \
	F(p, reason, "Reason", 832, 8 * FRAME_REASON_SIZE, TEXT)
FRAME_FIELDS(FIELD_ACCESS, frame)
