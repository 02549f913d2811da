#include "gsad/wire/mad.h"

#include <stdio.h>

DEFINE_LAYOUT(class_port_info, CLASS_PORT_INFO_FIELDS);

const char *class_name(uint8_t mgmt_class, char buffer[static CLASS_NAME_SIZE])
{
	static const char *const names[] = {
		[UMAD_CLASS_SUBN_LID_ROUTED] = "smp",
		[UMAD_CLASS_SUBN_DIRECTED_ROUTE] = "smp_directed",
		[UMAD_CLASS_SUBN_ADM] = "sa",
		[UMAD_CLASS_PERF_MGMT] = "pma",
		[UMAD_CLASS_CM] = "cm",
	};

	snprintf(buffer, CLASS_NAME_SIZE, "class_0x%02x", mgmt_class);
	return NAME_IN(names, mgmt_class, buffer);
}

const char *status_text(uint16_t status)
{
	switch (status & UMAD_STATUS_INVALID_FIELD_MASK) {
	case MAD_OK:
		break;
	case MAD_BAD_VERSION:
		return "unsupported version";
	case MAD_BAD_METHOD:
		return "unsupported method";
	case MAD_BAD_ATTRIBUTE:
		return "unsupported attribute for this method";
	case MAD_BAD_VALUE:
		return "invalid value or modifier";
	default:
		return "reserved status";
	}
	if (status & UMAD_STATUS_BUSY)
		return "busy";
	if (status & UMAD_STATUS_REDIRECT)
		return "redirected";
	return status ? "refused by the class" : "success";
}
