/* No packet is marked, so it has no events. */
#include "attribute.h"

static void get_log(const struct cc_request *request, const struct cc_port *port UNUSED,
		    uint8_t *out)
{
	if (node_is_switch(request->node)) {
		cc_log_set_type(out, CC_LOG_OF_SWITCH);
		cc_log_set_switch_time(out, request->time_stamp);
	} else {
		cc_log_set_type(out, CC_LOG_OF_ADAPTER);
		cc_log_set_adapter_time(out, request->time_stamp);
	}
}

const struct cc_attribute cc_log = {
	.id = CC_LOG,
	.get = get_log,
};
