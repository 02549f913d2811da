#include "attribute.h"

#define RESPONSE_TIME 18 /* 1.07 s */

static void get_class_port_info(const struct cc_request *request UNUSED,
				const struct cc_port *port UNUSED, uint8_t *out)
{
	class_port_info_set_base_version(out, UMAD_BASE_VERSION);
	class_port_info_set_class_version(out, CC_CLASS_VERSION);
	class_port_info_set_response_time(out, RESPONSE_TIME);
}

const struct cc_attribute cc_class_port_info = {
	.id = UMAD_ATTR_CLASS_PORT_INFO,
	.get = get_class_port_info,
};
