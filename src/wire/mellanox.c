#include "gsad/wire/mellanox.h"

DEFINE_LAYOUT(general_info, GENERAL_INFO_FIELDS);

#define OUI_BULL 0x119f

enum device {
	CONNECTX3 = 0x1003,
	CONNECTX6 = 0x101b,
	SWITCHX = 0xc738,
	SWITCHX_LAST = 0xc73b,
};

struct firmware_version general_info_version(const uint8_t *info)
{
	/* An older device has its software's version there, whose bytes make a large number. */
	if (general_info_wide_major(info) && general_info_wide_major(info) <= UINT8_MAX)
		return (struct firmware_version){ general_info_wide_major(info),
						  general_info_wide_minor(info),
						  general_info_wide_sub_minor(info) };
	return (struct firmware_version){ general_info_major(info), general_info_minor(info),
					  general_info_sub_minor(info) };
}

bool is_mellanox(uint32_t vendor_id, uint16_t device_id)
{
	return vendor_id == OUI_MELLANOX || vendor_id == OUI_BULL ||
	       (device_id >= SWITCHX && device_id <= SWITCHX_LAST) ||
	       (device_id >= CONNECTX3 && device_id <= CONNECTX6);
}
