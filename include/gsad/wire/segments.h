/* RMPP. Messages of many segments travel whole, but their segments are still counted and shown. */
#pragma once

#include "gsad/wire/mad.h"

enum rmpp_type {
	RMPP_TYPE_DATA = 1,
	RMPP_TYPE_ACK,
	RMPP_TYPE_STOP,
	RMPP_TYPE_ABORT,
};

enum rmpp_flag {
	RMPP_FLAG_FIRST = 1 << 1,
	RMPP_FLAG_LAST = 1 << 2,
};

bool class_has_rmpp(uint8_t mgmt_class);

/* Whether the MAD says that it is, or is part of, a message of segments. */
bool segments_active(const uint8_t *mad);

/* Whether it is a whole message, and not one segment of a program that does its own RMPP. */
bool segments_are_whole(const uint8_t *mad, uint32_t length);

/* The length of the headers that each segment of this class repeats. */
uint32_t segments_header_size(uint8_t mgmt_class);

/* How many segments a message of @length bytes takes. */
uint32_t segments_count(uint8_t mgmt_class, uint32_t length);

/* Writes the RMPP header that segment @index, from 0, of a message of @length bytes would have. */
void segments_mark(uint8_t *mad, uint32_t length, uint32_t index);

/* Cuts that segment out of a whole message. */
void segments_cut(uint8_t segment[static MAD_SIZE], const uint8_t *message, uint32_t length,
		  uint32_t index);
