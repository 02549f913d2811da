#include "gsad/wire/mellanox.h"

#include <errno.h>
#include <stdlib.h>

DEFINE_LAYOUT(general_info, GENERAL_INFO_FIELDS);
DEFINE_LAYOUT(config_record, CONFIG_RECORD_FIELDS);
DEFINE_LAYOUT(counter_group_info, COUNTER_GROUP_INFO_FIELDS);
DEFINE_LAYOUT(counter_groups, COUNTER_GROUPS_FIELDS);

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

int firmware_version_parse(const char *text, struct firmware_version *version)
{
	uint32_t *const parts[] = { &version->major, &version->minor, &version->sub_minor };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		size_t digits = strspn(text, "0123456789");
		unsigned long long number = strtoull(text, NULL, 10);

		if (!digits || number > UINT32_MAX ||
		    text[digits] != (i + 1 < ARRAY_SIZE(parts) ? '.' : '\0'))
			return -EINVAL;
		*parts[i] = (uint32_t)number;
		text += digits + 1;
	}
	if (version->major)
		return version->major <= UINT8_MAX ? 0 : -EINVAL;
	/* Only the narrow fields tell such a version. */
	return version->minor && MAX(version->minor, version->sub_minor) <= UINT8_MAX ? 0 : -EINVAL;
}

bool is_mellanox(uint32_t vendor_id, uint16_t device_id)
{
	return vendor_id == OUI_MELLANOX || vendor_id == OUI_BULL ||
	       (device_id >= SWITCHX && device_id <= SWITCHX_LAST) ||
	       (device_id >= CONNECTX3 && device_id <= CONNECTX6);
}
