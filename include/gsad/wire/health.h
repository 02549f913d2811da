/*
 * gsad's own vendor class, by which any node asks another for its findings. A Get with a
 * finding's number as its modifier is answered by one MAD, with the count and that finding.
 * A change that an old reader would misread takes a new class version.
 */
#pragma once

#include "gsad/wire/mad.h"

#define HEALTH_CLASS 0x47
#define HEALTH_CLASS_VERSION 1
#define HEALTH_OUI UMAD_OPENIB_OUI
#define HEALTH_ATTRIBUTE 0x0010
#define HEALTH_DATA_OFFSET offsetof(struct umad_vendor_packet, data)

/* Host is the same from all adapters of one machine. Past the count, the finding is all zero. */
#define HEALTH_ANSWER_FIELDS(F, p)                 \
	F(p, host, "Host", 0, 64, HEX)             \
	F(p, count, "Count", 64, 8, DECIMAL)       \
	F(p, severity, "Severity", 72, 8, DECIMAL) \
	F(p, blame, "Blame", 80, 8, DECIMAL)       \
	F(p, check, "Check", 96, 96, TEXT)         \
	F(p, port, "Port", 192, 192, TEXT)         \
	F(p, counter, "Counter", 384, 256, TEXT)   \
	F(p, text, "Text", 640, 1088, TEXT)
DECLARE_LAYOUT(health_answer, HEALTH_ANSWER_FIELDS);
