/* What only Mellanox's devices answer. */
#pragma once

#include "gsad/wire/smp.h"

#define MELLANOX_CLASS 0x0a
#define MELLANOX_CLASS_VERSION 1
#define MELLANOX_GENERAL_INFO 0x0017
#define MELLANOX_DATA_OFFSET 32 /* after the header and a key */

/* Since InfiniScale IV the version is also given in wider fields, which are the ones to trust. */
#define GENERAL_INFO_FIELDS(F, p)                             \
	F(p, device_id, "DeviceID", 16, 16, HEX)              \
	F(p, major, "FWMajor", 264, 8, DECIMAL)               \
	F(p, minor, "FWMinor", 272, 8, DECIMAL)               \
	F(p, sub_minor, "FWSubMinor", 280, 8, DECIMAL)        \
	F(p, wide_major, "FWExtendedMajor", 544, 32, DECIMAL) \
	F(p, wide_minor, "FWExtendedMinor", 576, 32, DECIMAL) \
	F(p, wide_sub_minor, "FWExtendedSubMinor", 608, 32, DECIMAL)
DECLARE_LAYOUT(general_info, GENERAL_INFO_FIELDS);

struct firmware_version {
	uint32_t major, minor, sub_minor;
};

struct firmware_version general_info_version(const uint8_t *info);

/* Another vendor may mean something else by the same class or attribute. */
bool is_mellanox(uint32_t vendor_id, uint16_t device_id);
