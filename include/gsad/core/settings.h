/* The [gsa] section of gsa.conf. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gsa_settings {
	uint32_t send_depth;	   /* SendQDepth */
	uint32_t recv_depth;	   /* RecvQDepth */
	uint32_t buffers_per_port; /* PreAllocRecvBuffersPerPort */
	uint32_t reserve_per_port; /* MinBuffersToPostPerPort */
	uint32_t max_buffers;	   /* MaxRecvBuffers */
	uint32_t answer_rate;	   /* AnswersPerSecond */
	uint32_t answer_bytes;	   /* AnswerBytesPerSecond */
	bool full_packet_dump;	   /* FullPacketDump */
};
