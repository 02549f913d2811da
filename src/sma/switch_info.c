#include "attribute.h"
#include "gsad/node/switch.h"

static enum mad_status get_switch_info(const struct sma_request *request, uint8_t *out)
{
	memcpy(out, request->node->sw->info, SMP_DATA_SIZE);
	return MAD_OK;
}

/* 0 turns the limit off, and the last unicast LID means that there is no group. */
static bool is_multicast_top(uint16_t top)
{
	return !top || (top >= LID_UNICAST_MAX && top < LID_MULTICAST_BASE + MFT_CAP);
}

static enum mad_status set_switch_info(const struct sma_request *request, const uint8_t *in)
{
	uint8_t *info = request->node->sw->info;

	if (switch_info_linear_top(in) >= LFT_CAP ||
	    !is_multicast_top(switch_info_multicast_top(in)))
		return MAD_BAD_VALUE;

	if (switch_info_linear_top(in) != switch_info_linear_top(info))
		node_set_note_routes(request->node->nodes);
	switch_info_set_linear_top(info, switch_info_linear_top(in));
	switch_info_set_multicast_top(info, switch_info_multicast_top(in));
	switch_info_set_default_port(info, switch_info_default_port(in));
	switch_info_set_default_multicast_primary(info, switch_info_default_multicast_primary(in));
	switch_info_set_default_multicast_other(info, switch_info_default_multicast_other(in));
	switch_info_set_life_time(info, switch_info_life_time(in));
	/* Writing a one clears it. */
	if (switch_info_port_state_change(in))
		switch_info_set_port_state_change(info, false);
	return MAD_OK;
}

const struct sma_attribute sma_switch_info = {
	.id = UMAD_SM_ATTR_SWITCH_INFO,
	.switches_only = true,
	.get = get_switch_info,
	.set = set_switch_info,
};
