/* Notices, as traps and Reports carry them. The trap numbers are in umad_sm.h. */
#pragma once

#include "gsad/wire/field.h"

/* An SMP has room for the first 64 bytes only, which leaves out the issuer's GID. */
#define NOTICE_SIZE 80

enum notice_type {
	NOTICE_FATAL,
	NOTICE_URGENT,
	NOTICE_SECURITY,
	NOTICE_SUBNET_MANAGEMENT,
	NOTICE_INFORMATIONAL,
};

/* Any other producer is given by its node type. */
#define NOTICE_PRODUCER_MANAGER 4

#define NOTICE_FIELDS(F, p)                                    \
	F(p, is_generic, "NoticeIsGeneric", 0, 1, DECIMAL)     \
	F(p, type, "NoticeType", 1, 7, DECIMAL)                \
	F(p, producer, "NoticeProducerType", 8, 24, DECIMAL)   \
	F(p, trap_number, "NoticeTrapNumber", 32, 16, DECIMAL) \
	F(p, issuer_lid, "NoticeIssuerLID", 48, 16, DECIMAL)   \
	F(p, toggle, "NoticeToggle", 64, 1, DECIMAL)           \
	F(p, count, "NoticeCount", 65, 15, DECIMAL)            \
	F(p, details, "NoticeDataDetails", 80, 432, BYTES)     \
	F(p, issuer_gid, "IssuerGID", 512, 128, GID)
DECLARE_LAYOUT(notice, NOTICE_FIELDS);

/* The details, by trap. Offsets are from the start of the notice. */

/* 64 to 67 */
#define NOTICE_GID_FIELDS(F, p) F(p, gid, "GID", 128, 128, GID)
DECLARE_LAYOUT(notice_gid, NOTICE_GID_FIELDS);

/* 128 */
#define NOTICE_LINK_FIELDS(F, p) F(p, switch_lid, "NoticeDataLID", 80, 16, DECIMAL)
DECLARE_LAYOUT(notice_link, NOTICE_LINK_FIELDS);

/* 129 to 131 */
#define NOTICE_PORT_FIELDS(F, p)          \
	F(p, lid, "LID", 96, 16, DECIMAL) \
	F(p, number, "PortNumber", 112, 8, DECIMAL)
DECLARE_LAYOUT(notice_port, NOTICE_PORT_FIELDS);

/* 144 */
#define NOTICE_CHANGE_FIELDS(F, p)                                   \
	F(p, lid, "NoticeDataTrap144LID", 96, 16, DECIMAL)           \
	F(p, capabilities, "NoticeDataTrap144CapMask", 128, 32, HEX) \
	F(p, capabilities2, "CapabilityMask2", 176, 16, HEX)
DECLARE_LAYOUT(notice_change, NOTICE_CHANGE_FIELDS);

/* 256 */
#define NOTICE_MKEY_FIELDS(F, p)                            \
	F(p, lid, "LID", 96, 16, DECIMAL)                   \
	F(p, dr_slid, "DrSLID", 112, 16, DECIMAL)           \
	F(p, method, "Method", 128, 8, HEX)                 \
	F(p, attribute, "AttributeID", 144, 16, HEX)        \
	F(p, modifier, "AttributeModifier", 160, 32, HEX)   \
	F(p, key, "MKey", 192, 64, KEY)                     \
	F(p, directed, "DrNotice", 264, 1, DECIMAL)         \
	F(p, truncated, "DrPathTruncated", 265, 1, DECIMAL) \
	F(p, hop_count, "DrHopCount", 266, 6, DECIMAL)      \
	F(p, return_path, "DrReturnPath", 272, 240, BYTES)
DECLARE_LAYOUT(notice_mkey, NOTICE_MKEY_FIELDS);

/* 257 and 258 */
#define NOTICE_KEY_FIELDS(F, p)                         \
	F(p, source_lid, "LID1", 96, 16, DECIMAL)       \
	F(p, destination_lid, "LID2", 112, 16, DECIMAL) \
	F(p, key, "Key", 128, 32, KEY)                  \
	F(p, sl, "SL", 160, 4, DECIMAL)                 \
	F(p, source_qp, "QP1", 168, 24, HEX)            \
	F(p, destination_qp, "QP2", 200, 24, HEX)       \
	F(p, source_gid, "GID1", 224, 128, GID)         \
	F(p, destination_gid, "GID2", 352, 128, GID)
DECLARE_LAYOUT(notice_key, NOTICE_KEY_FIELDS);

/* 259: a bit in the first field, from the top, marks each of the next ones as valid. */
#define NOTICE_SWITCH_KEY_FIELDS(F, p)                  \
	F(p, valid, "DataValid", 80, 16, HEX)           \
	F(p, source_lid, "LID1", 96, 16, DECIMAL)       \
	F(p, destination_lid, "LID2", 112, 16, DECIMAL) \
	F(p, key, "PKey", 128, 16, KEY)                 \
	F(p, sl, "SL", 144, 4, DECIMAL)                 \
	F(p, source_qp, "QP1", 152, 24, HEX)            \
	F(p, destination_qp, "QP2", 184, 24, HEX)       \
	F(p, switch_lid, "SwitchLID", 464, 16, DECIMAL) \
	F(p, port, "PortNumber", 480, 8, DECIMAL)
DECLARE_LAYOUT(notice_switch_key, NOTICE_SWITCH_KEY_FIELDS);

/* What a trap means, in words. */
const char *trap_text(uint16_t trap_number);
