#include "attribute.h"

static enum mad_status get_led_info(const struct sma_request *request, uint8_t *out)
{
	led_info_set_lit(out, request->node->led_lit);
	return MAD_OK;
}

static enum mad_status set_led_info(const struct sma_request *request, const uint8_t *in)
{
	request->node->led_lit = led_info_lit(in);
	return MAD_OK;
}

const struct sma_attribute sma_led_info = {
	.id = UMAD_SM_ATTR_LED_INFO,
	.get = get_led_info,
	.set = set_led_info,
};
