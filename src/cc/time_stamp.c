#include "attribute.h"

static void get_time_stamp(const struct cc_request *request, const struct cc_port *port UNUSED,
			   uint8_t *out)
{
	cc_time_stamp_set_ticks(out, request->time_stamp);
}

const struct cc_attribute cc_time_stamp = {
	.id = CC_TIME_STAMP,
	.get = get_time_stamp,
};
