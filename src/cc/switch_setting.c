#include "attribute.h"

static void get_setting(const struct cc_request *request UNUSED, const struct cc_port *port,
			uint8_t *out)
{
	memcpy(out, port->sw.setting, sizeof(port->sw.setting));
}

/* The control map is kept too: OpenSM sends its setting again until the answer is the same. */
static enum mad_status set_setting(const struct cc_request *request UNUSED, struct cc_port *port,
				   const uint8_t *in)
{
	uint32_t control = cc_switch_setting_control_map(in);
	uint8_t *setting = port->sw.setting;

	cc_switch_setting_set_control_map(setting, control);
	if (control & CC_CONTROL_VICTIM_MASK)
		cc_switch_setting_set_victim_mask(setting, cc_switch_setting_victim_mask(in));
	if (control & CC_CONTROL_CREDIT_MASK)
		cc_switch_setting_set_credit_mask(setting, cc_switch_setting_credit_mask(in));
	if (control & CC_CONTROL_THRESHOLD) {
		cc_switch_setting_set_threshold(setting, cc_switch_setting_threshold(in));
		cc_switch_setting_set_packet_size(setting, cc_switch_setting_packet_size(in));
	}
	if (control & CC_CONTROL_STARVATION) {
		cc_switch_setting_set_starvation_threshold(
			setting, cc_switch_setting_starvation_threshold(in));
		cc_switch_setting_set_starvation_delay(setting,
						       cc_switch_setting_starvation_delay(in));
	}
	if (control & CC_CONTROL_MARKING_RATE)
		cc_switch_setting_set_marking_rate(setting, cc_switch_setting_marking_rate(in));
	return MAD_OK;
}

const struct cc_attribute cc_switch_setting = {
	.id = CC_SWITCH_SETTING,
	.nodes = CC_SWITCHES,
	.get = get_setting,
	.set = set_setting,
};
