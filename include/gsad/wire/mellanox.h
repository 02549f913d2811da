/* What only Mellanox's devices answer. */
#pragma once

#include "gsad/wire/smp.h"

#define MELLANOX_CLASS 0x0a
#define MELLANOX_CLASS_VERSION 1
#define MELLANOX_GENERAL_INFO 0x0017
#define MELLANOX_CONFIG_SPACE 0x0050
#define MELLANOX_COUNTER_GROUP_INFO 0x0090
#define MELLANOX_COUNTER_GROUPS 0x0091
#define MELLANOX_DATA_OFFSET 32 /* after the header and a key */

/* Since InfiniScale IV the version is also given in wider fields, which are the ones to trust. */
#define GENERAL_INFO_FIELDS(F, p)                             \
	F(p, revision, "HWRevision", 0, 16, HEX)              \
	F(p, device_id, "DeviceID", 16, 16, HEX)              \
	F(p, major, "FWMajor", 264, 8, DECIMAL)               \
	F(p, minor, "FWMinor", 272, 8, DECIMAL)               \
	F(p, sub_minor, "FWSubMinor", 280, 8, DECIMAL)        \
	F(p, psid, "PSID", 384, 128, TEXT)                    \
	F(p, wide_major, "FWExtendedMajor", 544, 32, DECIMAL) \
	F(p, wide_minor, "FWExtendedMinor", 576, 32, DECIMAL) \
	F(p, wide_sub_minor, "FWExtendedSubMinor", 608, 32, DECIMAL)
DECLARE_LAYOUT(general_info, GENERAL_INFO_FIELDS);

/* One of an array. The modifier has the count in bits 16 to 21. */
#define CONFIG_RECORD_SIZE 12
#define CONFIG_MAX_RECORDS 18
#define CONFIG_RECORD_FIELDS(F, p)           \
	F(p, address, "Address", 0, 32, HEX) \
	F(p, data, "Data", 32, 32, HEX)      \
	F(p, mask, "Mask", 64, 32, HEX)
DECLARE_LAYOUT(config_record, CONFIG_RECORD_FIELDS);

static inline unsigned int config_record_count(uint32_t modifier)
{
	return modifier >> 16 & 0x3f;
}

/* A port has two groups of counters. A mask has a bit for each thing that its group can count. */
#define COUNTER_GROUP_INFO_FIELDS(F, p)                   \
	F(p, count, "NumOfCounterGroups", 24, 8, DECIMAL) \
	F(p, mask0, "GroupMask0", 32, 32, HEX)            \
	F(p, mask1, "GroupMask1", 64, 32, HEX)
DECLARE_LAYOUT(counter_group_info, COUNTER_GROUP_INFO_FIELDS);

#define COUNTER_GROUPS_FIELDS(F, p)                   \
	F(p, select0, "GroupSelect0", 56, 8, DECIMAL) \
	F(p, select1, "GroupSelect1", 88, 8, DECIMAL)
DECLARE_LAYOUT(counter_groups, COUNTER_GROUPS_FIELDS);

enum counter_group {
	GROUP_XMIT_DATA_LOW_SLS = 0,
	GROUP_XMIT_DATA_HIGH_SLS = 1,
	GROUP_RCV_DATA_LOW_SLS = 2,
	GROUP_RCV_DATA_HIGH_SLS = 8,
};

struct firmware_version {
	uint32_t major, minor, sub_minor;
};

struct firmware_version general_info_version(const uint8_t *info);

/* "20.39.1002". The first number is from 1 to 255, or 0 if the second is. Returns 0 or -EINVAL. */
int firmware_version_parse(const char *text, struct firmware_version *version);

/* Another vendor may mean something else by the same class or attribute. */
bool is_mellanox(uint32_t vendor_id, uint16_t device_id);
